apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "ticksieve.name" . }}
  labels: {{- include "ticksieve.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  selector:
    matchLabels: {{- include "ticksieve.selector" . | nindent 6 }}
