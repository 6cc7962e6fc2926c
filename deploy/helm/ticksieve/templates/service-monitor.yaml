{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "ticksieve.name" . }}
  labels:
    {{- include "ticksieve.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "ticksieve.selector" . | nindent 6 }}
      app.kubernetes.io/component: pods
  endpoints:
    - { port: http, interval: 15s }
{{- end }}
