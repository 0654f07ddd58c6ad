resources: [../process]
nameSuffix: -wallet
labels:
  - pairs: {app.kubernetes.io/component: wallet}
    includeSelectors: true
