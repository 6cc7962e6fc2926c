{{/* At most 52 characters, since a StatefulSet appends a revision hash to it in a label. */}}
{{- define "ticksieve.name" -}}
{{- ternary .Release.Name (printf "%s-ticksieve" (.Release.Name | trunc 42 | trimSuffix "-")) (contains "ticksieve" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "ticksieve.selector" -}}
app.kubernetes.io/name: ticksieve
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ticksieve.labels" -}}
{{ include "ticksieve.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
