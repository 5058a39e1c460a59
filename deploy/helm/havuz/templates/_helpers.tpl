{{- define "havuz.name" -}}
{{- ternary .Release.Name (printf "%s-havuz" .Release.Name) (contains "havuz" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "havuz.selector" -}}
app.kubernetes.io/name: havuz
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "havuz.metadata" -}}
name: {{ include "havuz.name" . }}
labels:
  {{- include "havuz.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The user's settings and those that the pod needs, as a YAML map of strings. */}}
{{- define "havuz.settings" -}}
{{- $all := dict "listen_addr" "*" "listen_port" "6432" "http_listen" "0.0.0.0:9127" -}}
{{- range $name, $value := .Values.settings -}}
  {{- if hasKey $all $name }}{{ fail (printf "settings.%s is set by the chart" $name) }}{{ end -}}
  {{- /* toString would write a million as 1e+06. */ -}}
  {{- $text := ternary (toString $value) (toJson $value) (kindIs "string" $value) -}}
  {{- if kindIs "bool" $value }}{{ $text = ternary "1" "0" $value }}{{ end -}}
  {{- if regexMatch "[\r\n]" $text }}{{ fail (printf "settings.%s must be one line" $name) }}{{ end -}}
  {{- $_ := set $all $name $text -}}
{{- end -}}
{{- if and .Values.serverConnections (not (hasKey $all "max_server_connections")) -}}
  {{- $part := div (int .Values.serverConnections) (add1 (int .Values.replicas)) -}}
  {{- if lt $part 1 }}{{ fail "serverConnections must be above replicas" }}{{ end -}}
  {{- $_ := set $all "max_server_connections" (toString $part) -}}
{{- end -}}
{{- toYaml $all -}}
{{- end -}}
