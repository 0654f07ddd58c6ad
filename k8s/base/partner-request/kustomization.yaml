resources: [../process]
nameSuffix: -partner-request
labels:
  - pairs: {app.kubernetes.io/component: partner-request}
    includeSelectors: true
