# Deuce on databases that run elsewhere. `k8s/make-secrets managed` stores their URLs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
