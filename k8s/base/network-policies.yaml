# No pod takes a connection, unless another policy allows it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: anyone-to-gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: gateway}
  ingress:
    - ports: [{port: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway-to-services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: deuce}
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: gateway}
---
# An import is a series of calls to these services' API.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ingestion-to-services
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [member, court, wallet, bulletin]}
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: ingestion}
---
# A mail needs an address, which no event may carry.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: bulletin-to-member
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: member}
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: bulletin}
---
# Before it accepts an invitation by mail, member asks whether mail is set up.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: member-to-bulletin
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: bulletin}
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: member}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: monitoring-to-metrics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: deuce}
  ingress:
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
