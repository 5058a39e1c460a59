{{- $settings := include "havuz.settings" . | fromYaml -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "havuz.metadata" . | nindent 2 }}
data:
  {{- if .Values.configSecret }}
  chart.ini: |
    %include /etc/havuz/havuz.ini
    [pgbouncer]
    {{- range $name, $value := $settings }}
    {{ $name }} = {{ $value }}
    {{- end }}
  {{- else }}
  {{- range $name, $value := $settings }}
  {{ upper $name }}: {{ quote $value }}
  {{- end }}
  {{- end }}
