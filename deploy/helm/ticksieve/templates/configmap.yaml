{{- include "ticksieve.checkMappings" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ticksieve.name" . }}
  labels: {{- include "ticksieve.labels" . | nindent 4 }}
data:
  ticksieve.yaml: {{ include "ticksieve.configFile" . | toJson }}
