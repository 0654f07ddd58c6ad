resources: [../process]
nameSuffix: -gateway
labels:
  - pairs: {app.kubernetes.io/component: gateway}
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
            partner-request=http://deuce-partner-request:8080,\
            wallet=http://deuce-wallet:8080,\
            bulletin=http://deuce-bulletin:8080,\
            ingestion=http://deuce-ingestion:8080"
      # It alone has the signing key, and it alone has no database.
      - {op: remove, path: /spec/template/spec/volumes/0/secret/items}
      - {op: remove, path: /spec/template/spec/containers/0/envFrom/1}
