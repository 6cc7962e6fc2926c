
{{/* Helm has read an unquoted 000001 as 1 and Y as true before any template runs, so what was typed is lost. */}}
{{- define "ticksieve.requireText" -}}
{{- if kindIs "map" .value }}
{{- range $key, $value := .value }}
{{- if has $key (list "true" "false") }}{{ include "ticksieve.requireText" (dict "path" $.path "value" (eq $key "true")) }}{{ end }}
{{- include "ticksieve.requireText" (dict "path" (printf "%s.%s" $.path $key) "value" $value) }}
{{- end }}
{{- else if kindIs "slice" .value }}
{{- range .value }}{{ include "ticksieve.requireText" (dict "path" $.path "value" .) }}{{ end }}
{{- else if not (or (kindIs "string" .value) (kindIs "invalid" .value)) }}
{{- fail (printf "config.%s has an unquoted value that Helm read as %v, which may not be how it was typed. Write \"config: |\" and keep the configuration as text." .path .value) }}
{{- end }}
{{- end -}}

{{- define "ticksieve.checkMappings" -}}
{{- if kindIs "map" .Values.config }}
{{- range prepend (.Values.config.inputs | default list) (.Values.config.input | default dict) }}
{{- $texts := merge (pick . "skip" "values") (dict "constants" (pick (.constants | default dict) "symbol" "source" "event_id" "party")) }}
{{- include "ticksieve.requireText" (dict "path" "input" "value" $texts) }}
{{- end }}
{{- end }}
{{- end -}}
