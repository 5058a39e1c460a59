apiVersion: v1
kind: Service
metadata:
  {{- include "havuz.metadata" . | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  # A cancel request is a new connection, and must reach the pod that runs the query.
  sessionAffinity: ClientIP
  selector:
    {{- include "havuz.selector" . | nindent 4 }}
  ports:
    - name: postgres
      port: {{ .Values.service.port }}
      targetPort: postgres
