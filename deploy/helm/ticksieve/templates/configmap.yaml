{{- $name := include "ticksieve.name" . }}
{{- $http := dict "host" "0.0.0.0" "port" 9464 "advertise" (printf "http://${POD_NAME}.%s-pods.%s.svc:9464" $name .Release.Namespace) }}
{{- if .Values.token.secretName }}
{{- $_ := set $http "token" "${TICKSIEVE_TOKEN}" }}
{{- end }}
{{- $fixed := dict "instanceId" "${POD_NAME}" "state" (dict "dir" "/var/lib/ticksieve/state") "http" $http }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "ticksieve.labels" . | nindent 4 }}
data:
  ticksieve.yaml: |
    {{- mergeOverwrite (deepCopy .Values.config) $fixed | toYaml | nindent 4 }}
