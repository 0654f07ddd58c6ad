resources: [../process]
nameSuffix: -court
labels:
  - pairs: {app.kubernetes.io/component: court}
    includeSelectors: true
