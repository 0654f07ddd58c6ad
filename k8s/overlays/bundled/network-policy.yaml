apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services-to-databases
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: deuce-database}
  ingress:
    - ports: [{port: database}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: deuce}
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: NotIn, values: [gateway]}
