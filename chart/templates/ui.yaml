{{- $ui := .Values.ui -}}
{{- if $ui.enabled }}
{{- $component := dict "root" . "component" "ui" -}}
{{- $name := include "kube-ebb.componentName" $component -}}
{{- $flags := list "ui" "--viewer-tokens" "--address=:8090" "--health-address=:8081"
  (printf "--max-viewers=%d" (int $ui.maxViewers))
  (printf "--max-workloads=%d" (int $ui.maxWorkloads))
}}
# Nothing is bound to this account. Its token file only tells the pod where the API server is.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kube-ebb.metadata" $component | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kube-ebb.metadata" (merge (dict "annotations" $ui.service.annotations) $component) | nindent 2 }}
spec:
  selector:
    {{- include "kube-ebb.selectorLabels" $component | nindent 4 }}
  # Each replica holds its own picture of a viewer.
  sessionAffinity: ClientIP
  ports:
    - name: http
      port: {{ int $ui.service.port }}
      targetPort: http
{{- include "kube-ebb.workload" (dict
  "root" .
  "component" "ui"
  "values" (merge (dict) $ui (pick .Values "healthProbes"))
  "serviceAccount" $name
  "arguments" (print (include "kube-ebb.words" $flags) (include "kube-ebb.settingsArguments" .) (include "kube-ebb.words" $ui.extraArguments))
  "ports" (dict "http" 8090 "health" 8081)
) }}
{{- end }}
