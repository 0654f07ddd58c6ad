# The gateway and the services, without databases. Apply an overlay, not this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: deuce
resources:
  - namespace.yaml
  - gateway
  - member
  - court
  - partner-request
  - wallet
  - bulletin
  - ingestion
  - ingress.yaml
  - network-policies.yaml
configMapGenerator:
  - name: deuce-settings
    envs: [settings.env]
images:
  - {name: deuce, newName: deuce, newTag: local}
