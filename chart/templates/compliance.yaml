{{- $values := .Values.annotationsCompliance }}
{{- $mutates := $values.mutateUnauthorizedAnnotationsAddition }}
{{- range $subject, $switches := dict "workloads" $values.onWorkloads "namespaces" $values.onNamespace }}
{{- if $switches.enabled }}
{{- $least := $mutates | ternary "1.34" "1.30" }}
{{- if not (semverCompare (printf ">=%s-0" $least) $.Capabilities.KubeVersion.Version) }}
  {{- fail (printf "annotationsCompliance needs Kubernetes %s%s" $least ($mutates | ternary " to mutate, and 1.30 to validate" "")) }}
{{- end }}
{{- $kind := $mutates | ternary "MutatingAdmissionPolicy" "ValidatingAdmissionPolicy" }}
{{- $isStable := or (not $mutates) ($.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy") }}
{{- $apiVersion := print "admissionregistration.k8s.io/" ($isStable | ternary "v1" "v1beta1") }}
{{- $name := printf "%s-annotations-on-%s" (include "kube-ebb.fullname" $) $subject }}
{{- $metadata := include "kube-ebb.metadata" (dict "root" $ "component" "controller" "name" $name "clusterScoped" true) }}
---
apiVersion: {{ $apiVersion }}
kind: {{ $kind }}
metadata:
  {{- $metadata | nindent 2 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    namespaceSelector:
      {{- include "kube-ebb.namespaceSelector" (dict "root" $) | nindent 6 }}
    resourceRules:
      {{- if eq $subject "workloads" }}
      {{- include "kube-ebb.admissionRules" (dict "root" $ "nodeGroups" true) | trim | nindent 6 }}
      {{- else }}
      {{- include "kube-ebb.namespaceRule" $ | nindent 6 }}
      {{- end }}
  matchConditions:
    {{- include "kube-ebb.unauthorized" $ | trim | nindent 4 }}
  variables:
    {{- include "kube-ebb.changedSettings" $ | trim | nindent 4 }}
  {{- if $mutates }}
  reinvocationPolicy: Never
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          {{- if $switches.preventRemoval }}
          (size(variables.removed) > 0 && !has(object.metadata.annotations)
          ? [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}] : []) +
          variables.removed.map(key,
          JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: variables.before[key]}) +
          {{- end }}
          variables.written.map(key, key in variables.before
          ? JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: variables.before[key]}
          : JSONPatch{op: 'remove', path: '/metadata/annotations/' + jsonpatch.escapeKey(key)})
  {{- else }}
  validations:
    {{- range $keys, $verb := $switches.preventRemoval | ternary (dict "written" "set" "removed" "remove") (dict "written" "set") }}
    - expression: size(variables.{{ $keys }}) == 0
      reason: Forbidden
      message: you may not {{ $verb }} downscaler/* annotations
      messageExpression: >-
        'you may not {{ $verb }} ' + variables.{{ $keys }}[0] + '; ask whoever runs kube-ebb'
        {{- if $values.allowOverrides }} + ', or use "kube-ebb wake" for a while'{{ end }}
    {{- end }}
  {{- end }}
---
apiVersion: {{ $apiVersion }}
kind: {{ $kind }}Binding
metadata:
  {{- $metadata | nindent 2 }}
spec:
  policyName: {{ quote $name }}
  {{- if not $mutates }}
  validationActions: {{ toJson $values.validationActions }}
  {{- end }}
{{- end }}
{{- end }}
