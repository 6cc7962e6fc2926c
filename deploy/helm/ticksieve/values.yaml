replicas: 2

# Build deploy/Dockerfile and push it to a registry of your own. There is no public image.
image:
  repository: ''
  tag: '' # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# ticksieve.yaml. The chart sets instanceId, state.dir and the http section.
# It is stored in a ConfigMap, so write secrets as ${NAME} and supply them through envFrom.
#
# Give it as text, which reaches the pods as typed: --set-file config=ticksieve.yaml, or
#
#   config: |
#     kafka:
#       brokers: [kafka:9092]
#
# A map works too, if codes are quoted: Helm reads 000001 as 1 and Y as true. In a map, kafka.brokers
# defaults to kafka:9092 and registry.url to http://schema-registry:8081.
config:

# A Secret that holds the HTTP token. Without one, pods serve only the probes and /metrics.
token:
  secretName: ''
  secretKey: token

# Such as { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: 'http://collector:4318' }.
env: []
envFrom: []

# For certificates and secret files.
volumes: []
volumeMounts: []

storage:
  size: 20Gi
  className: '' # the cluster's default

# No CPU limit, since throttling shows up as commit latency.
resources:
  requests: { cpu: '1', memory: 1Gi }
  limits: { memory: 1536Mi }

terminationGracePeriodSeconds: 60
disruptionBudget:
  maxUnavailable: 1

# For the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
