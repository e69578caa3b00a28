{{- $values := .Values.webhookController.certManager }}
{{- if and .Values.webhookController.enabled $values.enabled }}
{{- $component := dict "root" . "component" "webhook" }}
{{- $name := include "kube-ebb.componentName" $component }}
{{- $issuer := pick $values.issuer "name" "kind" "group" }}
{{- if $values.issuer.generate }}
{{- $issuer = dict "name" $name "kind" "Issuer" "group" "cert-manager.io" }}
{{- $authority := $values.ca.secretName | default (print $name "-ca") }}
{{- if $values.ca.generate }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "kube-ebb.metadata" (merge (dict "name" (print $name "-self-signed")) $component) | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "kube-ebb.metadata" (merge (dict "name" (print $name "-ca")) $component) | nindent 2 }}
spec:
  isCA: true
  commonName: kube-ebb webhook authority
  secretName: {{ quote $authority }}
  duration: 87600h
  # The key outlives renewals, so that old and new serving certificates are trusted alike.
  privateKey: { algorithm: ECDSA, rotationPolicy: Never }
  issuerRef: { name: {{ print $name "-self-signed" | quote }}, kind: Issuer, group: cert-manager.io }
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "kube-ebb.metadata" $component | nindent 2 }}
spec:
  ca:
    secretName: {{ quote $authority }}
{{- else }}
{{- $_ := required "webhookController.certManager.issuer.name must name an issuer, since generate is false" $values.issuer.name }}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "kube-ebb.metadata" $component | nindent 2 }}
spec:
  secretName: {{ print $name "-tls" | quote }}
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
    - {{ $name }}.{{ .Release.Namespace }}.svc.{{ .Values.webhookController.clusterDomain }}
  issuerRef: {{ toJson $issuer }}
  {{- include "kube-ebb.givenFields" (pick $values "duration" "renewBefore" "secretTemplate") | trim | nindent 2 }}
{{- end }}
