# Every key of GoKubeDownscaler's chart, as a user might have set it.
replicaCount: 2
image: { repository: mirror.example/caas-team/gokubedownscaler, pullPolicy: IfNotPresent, tag: 1.3.4 }
imagePullSecrets: []
arguments:
extraArguments: [-debug, --interval=2m]
includedResources: [deployments, horizontalpodautoscalers, awsnlbservices, ingresses]
nameOverride: ""
fullnameOverride: downscaler
constrainedNamespaces: []
excludedNamespaces: [kube-system]
serviceAccount: { create: true, name: "", annotations: {} }
podAnnotations: {}
podLabels: {}
extraEnv: []
podSecurityContext: { fsGroup: 1000 }
securityContext: { privileged: false }
resources: { requests: { cpu: 100m } }
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
configMap: { name: go-kube-downscaler, extraConfig: "DEFAULT_WEEKFRAME: Mon-Fri" }
forceRestartOnConfigChange: true
healthProbes: &probes
  readinessProbe: { enabled: false }
  livenessProbe:
    &probe {
      enabled: true,
      failureThreshold: 4,
      initialDelaySeconds: 1,
      periodSeconds: 7,
      timeoutSeconds: 3,
      successThreshold: 1,
    }
  startupProbe: *probe
metrics: { enabled: true }
podMonitor:
  &monitor {
    enabled: false,
    interval: 30s,
    scrapeTimeout: 5s,
    namespace: default,
    additionalLabels: {},
    relabelings: [],
    metricRelabelings: [],
  }
deployExtraResources: { gatewayClass: false, ingressClass: true }
webhookController:
  enabled: false
  image: { repository: mirror.example/caas-team/gokubedownscaler-webhook, pullPolicy: IfNotPresent, tag: "" }
  replicaCount: 1
  priorityClassName: ""
  extraArguments:
  podAnnotations: {}
  podLabels: {}
  extraEnv: []
  healthProbes: *probes
  resources: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podMonitor: *monitor
  clusterDomain: cluster.local
  mutatingWebhookConfiguration: { timeoutSeconds: 10, failurePolicy: Ignore }
  certManager:
    enabled: false
    duration: 2160h
    renewBefore: 720h
    secretTemplate: {}
    ca: { generate: true, secretName: webhook-ca }
    issuer: { generate: true, name: company, kind: ClusterIssuer, group: cert-manager.io }
annotationsCompliance:
  mutateUnauthorizedAnnotationsAddition: false
  validationActions: [Deny]
  authorizedNamespacesToServiceAccountsRegex: {}
  authorizedUsersRegex: []
  authorizedGroupsRegex: []
  onWorkloads: { enabled: false, preventRemoval: false }
  onNamespace: { enabled: false, preventRemoval: false }
