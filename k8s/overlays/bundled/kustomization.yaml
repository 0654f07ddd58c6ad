# Deuce with one MongoDB, one Redis and one PostgreSQL. `k8s/make-secrets bundled` makes their
# passwords.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: deuce
resources:
  - ../../base
  - mongodb.yaml
  - redis.yaml
  - postgres.yaml
  - network-policy.yaml
configMapGenerator:
  - name: database-scripts
    files: [scripts/start-mongodb, scripts/prepare-mongodb, scripts/start-redis]
patches:
  - target: {kind: StatefulSet}
    path: every-database.yaml
