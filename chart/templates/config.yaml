apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kube-ebb.metadata" (dict "root" . "component" "controller" "name" (include "kube-ebb.configMapName" .)) | nindent 2 }}
data:
  {{- include "kube-ebb.variables" . | fromJson | toYaml | nindent 2 }}
{{- with .Values.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kube-ebb.metadata" (dict "root" $ "component" "controller" "name" (print (include "kube-ebb.fullname" $) "-config")) | nindent 2 }}
data:
  {{- merge (dict "config.yaml" (kindIs "string" . | ternary . (toYaml .))) ($.Values.configFiles | default dict) | toYaml | nindent 2 }}
{{- end }}
