# Chart values for a cluster that Flux or Argo CD manages.
includedResources: [deployments, statefulsets, cronjobs]
wakeSpread: 10m
fluxHold: true
argocd:
  hold: true
  namespace: argocd
