apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: deuce
spec:
  tls:
    - hosts: [deuce.example.org]
      secretName: deuce-tls
  rules:
    - host: deuce.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: deuce-gateway, port: {name: http}}
