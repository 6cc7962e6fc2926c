{{/* The settings that the chart decides. */}}
{{- define "ticksieve.fixedSettings" -}}
{{- $http := dict "host" "0.0.0.0" "port" 9464 "advertise" (printf "http://${POD_NAME}.%s-pods.%s.svc:9464" (include "ticksieve.name" .) .Release.Namespace) }}
{{- if .Values.token.secretName }}
{{- $_ := set $http "token" "${TICKSIEVE_TOKEN}" }}
{{- end }}
{{- dict "instanceId" "${POD_NAME}" "state" (dict "dir" "/var/lib/ticksieve/state") "http" $http | toJson }}
{{- end }}

{{/* The configuration file. Text is never parsed here, since Helm would respell its values. */}}
{{- define "ticksieve.configFile" -}}
{{- if kindIs "string" .Values.config }}
{{- .Values.config }}
{{- else }}
{{- $defaults := dict "kafka" (dict "brokers" (list "kafka:9092")) "registry" (dict "url" "http://schema-registry:8081") }}
{{- $config := mergeOverwrite $defaults (deepCopy (.Values.config | default dict)) (include "ticksieve.fixedSettings" . | fromJson) }}
{{- /* Helm has read `off` as false. */}}
{{- if and $config.idle (eq (toString $config.idle.every) "false") }}
{{- $_ := set $config.idle "every" "off" }}
{{- end }}
{{- toYaml $config }}
{{- end }}
{{- end }}
