{{- $account := include "kube-ebb.serviceAccountName" . -}}
{{- $controller := dict "root" . "component" "controller" "serviceAccount" $account -}}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kube-ebb.metadata" (merge (dict "name" $account "annotations" .Values.serviceAccount.annotations) $controller) | nindent 2 }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $rules := print (include "kube-ebb.readRules" .) (include "kube-ebb.writeRules" .) }}
{{- with .Values.rbac.extraRules }}{{ $rules = print $rules "\n" (toYaml .) }}{{ end }}
{{- include "kube-ebb.grant" (merge (dict "rules" $rules "namespaces" (include "kube-ebb.constrainedNamespaces" .)) $controller) }}

{{- range .Values.rbac.workloadClusters | uniq }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "get") "resourceNames" (list (print (base .) "-kubeconfig")) }}
{{- $name := print (include "kube-ebb.fullname" $) "-cluster-" (base .) }}
{{- include "kube-ebb.grant" (merge (dict "name" $name "rules" (toYaml (list $rule)) "namespaces" (dir .)) $controller) }}
{{- end }}

{{- if include "kube-ebb.elects" . }}
{{- $lease := include "kube-ebb.flag" (dict "root" . "name" "leader-election-name") | default "downscaler-lease" }}
{{- $namespace := include "kube-ebb.flag" (dict "root" . "name" "leader-election-namespace") | default .Release.Namespace }}
{{- $leases := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") }}
{{- /* RBAC cannot limit create to a name. */}}
{{- $rules := list
  (merge (dict "verbs" (list "create")) $leases)
  (merge (dict "verbs" (list "get" "list" "watch" "update") "resourceNames" (list $lease)) $leases)
}}
{{- $name := print (include "kube-ebb.fullname" .) "-lease" }}
{{- include "kube-ebb.grant" (merge (dict "name" $name "rules" (toYaml $rules) "namespaces" $namespace) $controller) }}
{{- end }}
{{- end }}
