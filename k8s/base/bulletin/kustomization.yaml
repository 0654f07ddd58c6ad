resources: [../process]
nameSuffix: -bulletin
labels:
  - pairs: {app.kubernetes.io/component: bulletin}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: DEUCE_UPSTREAM
          value: member=http://deuce-member:8080
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value:
          secretRef: {name: deuce-mail, optional: true}
