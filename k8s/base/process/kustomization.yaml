# What every process has. Each folder beside this one makes a copy, under its service's name.
resources:
  - deployment.yaml
  - service.yaml
  - scaling.yaml
labels:
  - pairs: {app.kubernetes.io/name: deuce}
    includeSelectors: true
