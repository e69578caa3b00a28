{{/*
Names, labels and the image. A template that serves several components takes (dict "root" $ "component" NAME), where
the component is "controller", "webhook" or "ui". The others take the root context.
*/}}

{{- define "kube-ebb.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $derived := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- .Values.fullnameOverride | default $derived | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "kube-ebb.componentName" -}}
{{- $fullname := include "kube-ebb.fullname" .root -}}
{{- if eq .component "controller" -}}
{{- $fullname -}}
{{- else -}}
{{- $fullname | trunc (sub 62 (len .component) | int) | trimSuffix "-" }}-{{ .component -}}
{{- end -}}
{{- end -}}

{{- define "kube-ebb.serviceAccountName" -}}
{{- $account := .Values.serviceAccount -}}
{{- $account.name | default ($account.create | ternary (include "kube-ebb.fullname" .) "default") -}}
{{- end -}}

{{- define "kube-ebb.configMapName" -}}
{{- .Values.configMap.name | default .Values.configMapName | default (include "kube-ebb.fullname" .) -}}
{{- end -}}

{{/* Exactly the predecessors' selector: it is immutable, and an upgrade may keep their Deployment's name. */}}
{{- define "kube-ebb.selectorLabels" -}}
application: {{ include "kube-ebb.componentName" . | quote }}
{{- end -}}

{{/* The name ignores nameOverride, because it is how kube-ebb knows not to scale itself. */}}
{{- define "kube-ebb.labels" -}}
{{ include "kube-ebb.selectorLabels" . }}
app.kubernetes.io/name: kube-ebb
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end -}}

{{/* An object's metadata. Optional: "name", "namespace" (or "clusterScoped"), more "labels", and "annotations". */}}
{{- define "kube-ebb.metadata" -}}
name: {{ .name | default (include "kube-ebb.componentName" .) | quote }}
{{- if not .clusterScoped }}
namespace: {{ .namespace | default .root.Release.Namespace | quote }}
{{- end }}
labels:
  {{- merge (include "kube-ebb.labels" . | fromYaml) (include "kube-ebb.texts" .labels | fromJson) | toYaml | nindent 2 }}
{{- with .annotations }}
annotations:
  {{- include "kube-ebb.texts" . | fromJson | toYaml | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Any scalar as text. Helm reads numbers as floats, which toString would print as 1e+06. */}}
{{- define "kube-ebb.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else if not (kindIs "invalid" .) }}{{ toJson . }}{{ end -}}
{{- end -}}

{{/* A map with its values as text, as JSON. */}}
{{- define "kube-ebb.texts" -}}
{{- $texts := dict -}}
{{- range $key, $value := . }}{{ $_ := set $texts $key (include "kube-ebb.text" $value) }}{{ end -}}
{{- toJson $texts -}}
{{- end -}}

{{/* Takes an image's values. Gives "py" or "go" if they name a predecessor's image, in any registry. */}}
{{- define "kube-ebb.predecessorOfImage" -}}
{{- $name := .repository | default "" | base -}}
{{- if regexMatch "^(py-)?kube-downscaler$" $name }}py{{ else if regexMatch "^go-?kube-?downscaler(-webhook)?$" $name }}go{{ end -}}
{{- end -}}

{{/*
Takes "root" and, optionally, a component's own "image" values. A predecessor's image would refuse this chart's flags,
so it counts as not given, with its tag.
*/}}
{{- define "kube-ebb.image" -}}
{{- $image := dict "repository" .root.Chart.Name "tag" .root.Chart.AppVersion -}}
{{- range list .root.Values.image .image | compact -}}
  {{- if not (include "kube-ebb.predecessorOfImage" .) -}}
    {{- if or .repository .tag }}{{ $_ := unset $image "digest" }}{{ end -}}
    {{- range $key, $value := . }}{{ if $value }}{{ $_ := set $image $key (include "kube-ebb.text" $value) }}{{ end }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- $image.repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag }}{{ end -}}
{{- end -}}
