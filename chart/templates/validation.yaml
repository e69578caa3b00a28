{{- /* Renders nothing. Refuses what the schema cannot, before a pod would fail on it. Helm reads this file first. */ -}}

{{- if not (hasKey .Values "grafanaDashboard") -}}
  {{- fail "--reuse-values hides this chart's defaults behind another chart's; use --reset-then-reuse-values" -}}
{{- end -}}

{{- range $name, $calendar := (include "kube-ebb.config" . | fromJson).calendars -}}
  {{- $file := ($calendar).file | default "" | trimPrefix "./" -}}
  {{- if and $file (not (isAbs $file)) (not (hasKey ($.Values.configFiles | default dict) $file)) -}}
    {{- fail (printf "calendar %s reads %s, which is not in configFiles; add --set-file 'configFiles.%s=%s'" $name $file (replace "." "\\." $file) $file) -}}
  {{- end -}}
{{- end -}}

{{- if and .Values.config (include "kube-ebb.flag" (dict "root" . "name" "config")) -}}
  {{- fail "there is one config file: give the value config or the flag --config, not both" -}}
{{- end -}}

{{- /* The two predecessors' charts include different kinds by default, and a kind that drops out stays asleep. */ -}}
{{- if and .Release.IsUpgrade (not (include "kube-ebb.namedResources" .)) (ne (include "kube-ebb.predecessor" .) "py") -}}
  {{- range (lookup "apps/v1" "Deployment" .Release.Namespace "").items -}}
    {{- $isOurs := eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" .) $.Release.Name -}}
    {{- if and $isOurs (eq (first .spec.template.spec.containers).name "py-kube-downscaler") -}}
      {{- fail "this release runs py-kube-downscaler, whose chart includes statefulsets and scaledobjects by default; set dialect=py to keep them, or set includedResources" -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
