{{- $values := .Values.webhookController }}
{{- if $values.enabled }}
{{- $component := dict "root" . "component" "webhook" }}
{{- $name := include "kube-ebb.componentName" $component }}
{{- $secret := print $name "-tls" }}
{{- $rotates := not $values.certManager.enabled }}
{{- $namespaces := include "kube-ebb.constrainedNamespaces" . }}
{{- $hasMetrics := or .Values.metrics.enabled $values.podMonitor.enabled }}
{{- $own := list "--listen=9443" "--health-address=8080" ($hasMetrics | ternary "--metrics-address=8085" "--metrics=false") }}
{{- if $hasMetrics }}{{ $own = append $own "--metrics" }}{{ end }}
{{- $workload := dict "values" $values "serviceAccount" $name "ports" (dict "https" 9443 "health" 8080 "metrics" ($hasMetrics | ternary 8085 0)) }}
{{- if $rotates }}
  {{- $own = concat $own (list "--internal-cert-rotation" (print "--service-name=" $name) (print "--tls-secret-name=" $secret) (print "--webhook-configuration-name=" $name) (print "--cluster-domain=" $values.clusterDomain)) }}
{{- else }}
  {{- $_ := set $workload "volumes" (list (dict "name" "tls" "secret" (dict "secretName" $secret))) }}
  {{- $_ := set $workload "volumeMounts" (list (dict "name" "tls" "mountPath" "/etc/webhook/tls" "readOnly" true)) }}
{{- end }}
{{- /* It gets all the controller's flags, so that it never puts to sleep what the controller would not. */}}
{{- $_ := set $workload "arguments" (print
  (include "kube-ebb.words" (list "webhook"))
  (include "kube-ebb.givenArguments" .)
  (include "kube-ebb.words" (concat ($values.extraArguments | default list) $own))
  (include "kube-ebb.settingsArguments" .)
) }}
{{- include "kube-ebb.workload" (merge $workload $component) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kube-ebb.metadata" $component | nindent 2 }}
spec:
  selector:
    {{- include "kube-ebb.selectorLabels" $component | nindent 4 }}
  ports:
    - name: https
      port: 443
      targetPort: https
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kube-ebb.metadata" $component | nindent 2 }}

{{- if .Values.rbac.create }}
{{- $account := merge (dict "serviceAccount" $name) $component }}
{{- include "kube-ebb.grant" (merge (dict "rules" (include "kube-ebb.readRules" .) "namespaces" $namespaces) $account) }}
{{- if $rotates }}
{{- $verbs := list "get" "watch" "update" }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list $secret) "verbs" $verbs }}
{{- include "kube-ebb.grant" (merge (dict "name" $secret "rules" (toYaml (list $rule)) "namespaces" .Release.Namespace) $account) }}
{{- $rule = dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "mutatingwebhookconfigurations") "resourceNames" (list $name) "verbs" $verbs }}
{{- include "kube-ebb.grant" (merge (dict "name" $secret "rules" (toYaml (list $rule))) $account) }}
{{- end }}
{{- end }}

{{- if $rotates }}
---
# The webhook fills it, and so needs no right to create Secrets.
apiVersion: v1
kind: Secret
metadata:
  {{- include "kube-ebb.metadata" (merge (dict "name" $secret) $component) | nindent 2 }}
{{- end }}
{{- if $values.podMonitor.enabled }}
---
{{ include "kube-ebb.podMonitor" (merge (dict "values" $values.podMonitor) $component) }}
{{- end }}
{{- end }}
