resources: [../process]
nameSuffix: -member
labels:
  - pairs: {app.kubernetes.io/component: member}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: DEUCE_UPSTREAM
          value: bulletin=http://deuce-bulletin:8080
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value:
          secretRef: {name: deuce-operator, optional: true}
