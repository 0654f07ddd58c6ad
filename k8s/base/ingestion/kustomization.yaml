resources: [../process]
nameSuffix: -ingestion
labels:
  - pairs: {app.kubernetes.io/component: ingestion}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: DEUCE_UPSTREAM
          value: "member=http://deuce-member:8080,\
            court=http://deuce-court:8080,\
            wallet=http://deuce-wallet:8080,\
            bulletin=http://deuce-bulletin:8080"
