# An Application that lets its Deployments sleep without --argocd-hold, and goes on syncing at night.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop.git
    path: deploy
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  ignoreDifferences:
    - group: apps
      kind: Deployment
      managedFieldsManagers: [kube-ebb]
  syncPolicy:
    automated:
      selfHeal: true
    syncOptions: [RespectIgnoreDifferences=true]
