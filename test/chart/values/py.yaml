# Every key of py-kube-downscaler's chart, as a user might have set it.
replicaCount: 1
revisionHistoryLimit: 3
image: { repository: mirror.example/caas-team/py-kube-downscaler, pullPolicy: Always, tag: 26.4.0 }
imagePullSecrets: [{ name: mirror }]
arguments: [--interval=120, "--include-resources=deployments,statefulsets,cronjobs", --grace-period, 0]
nameOverride: nightly
fullnameOverride: ""
constrainedDownscaler: false
constrainedNamespaces: [left-over]
excludedNamespaces: [kube-system, monitoring]
serviceAccount: { create: true, name: "", annotations: { example.com/role: downscaler } }
podAnnotations: { example.com/port: 8085 }
podLabels: { team: platform }
extraEnv: [{ name: DEFAULT_TIMEZONE, value: Europe/Berlin }]
podSecurityContext: { runAsUser: 2000, fsGroup: 2000, supplementalGroups: [2000] }
securityContext: { privileged: false }
startupProbe: {}
livenessProbe: { exec: { command: [pgrep, python] }, periodSeconds: 45 }
readinessProbe: {}
resources: { limits: { cpu: 500m, memory: 900Mi } }
nodeSelector: { pool: system }
tolerations: [{ key: system, operator: Exists }]
affinity: {}
priorityClassName: ""
configMapName: py-kube-downscaler
extraConfig: |
  DOWNTIME_REPLICAS: 0
  EXCLUDE_DEPLOYMENTS: "{{ .Release.Name }}-canary"
forceRestartOnConfigChange: true
