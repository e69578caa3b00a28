{{- if and .Values.rbac.create (or .Values.argocd.hold (include "kube-ebb.switch" (dict "root" . "name" "argocd-hold"))) }}
{{- $namespace := .Values.argocd.namespace | default (include "kube-ebb.flag" (dict "root" . "name" "argocd-namespace")) }}
{{- if and (include "kube-ebb.constrainedNamespaces" .) (not $namespace) }}
  {{- fail "with constrainedNamespaces nothing is granted cluster-wide, so argocd.hold needs argocd.namespace" }}
{{- end }}
{{- $rule := dict "apiGroups" (list "argoproj.io") "resources" (list "applications") "verbs" (list "get" "list" "watch" "patch") }}
{{- include "kube-ebb.grant" (dict
  "root" .
  "component" "controller"
  "serviceAccount" (include "kube-ebb.serviceAccountName" .)
  "name" (print (include "kube-ebb.fullname" .) "-argocd")
  "rules" (toYaml (list $rule))
  "namespaces" $namespace
) }}
{{- end }}
