{{- /* Nothing answers to this name. It is the one in GoKubeDownscaler's classes, where an upgrade cannot change it. */ -}}
{{- $controller := "kube-downscaler.k8s/gateway-controller" -}}
{{- $metadata := dict "root" . "component" "controller" "clusterScoped" true -}}
{{- if .Values.deployExtraResources.ingressClass }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  {{- include "kube-ebb.metadata" (set $metadata "name" "kube-downscaler-ingress-class") | nindent 2 }}
spec:
  controller: {{ $controller }}
{{- end }}
{{- if .Values.deployExtraResources.gatewayClass }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  {{- include "kube-ebb.metadata" (set $metadata "name" "kube-downscaler-gateway-class") | nindent 2 }}
spec:
  controllerName: {{ $controller }}
  description: Gateways that kube-ebb has put to sleep
{{- end }}
