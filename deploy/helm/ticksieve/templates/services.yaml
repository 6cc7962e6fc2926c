apiVersion: v1
kind: Service
metadata:
  name: {{ include "ticksieve.name" . }}
  labels: {{- include "ticksieve.labels" . | nindent 4 }}
spec:
  selector: {{- include "ticksieve.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 9464, targetPort: http }
---
# Gives each pod its own name. A pod that restores one partition still answers for its others.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "ticksieve.name" . }}-pods
  labels:
    {{- include "ticksieve.labels" . | nindent 4 }}
    app.kubernetes.io/component: pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "ticksieve.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 9464, targetPort: http }
