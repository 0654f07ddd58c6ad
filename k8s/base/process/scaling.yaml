apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: deuce
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: deuce}
  minReplicas: 2
  # docs/operations.md works out the database connections that this allows.
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 500m}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: deuce
spec:
  maxUnavailable: 1
  # While a database is down no pod is ready, and that must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {}
