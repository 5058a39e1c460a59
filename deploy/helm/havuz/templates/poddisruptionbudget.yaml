apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "havuz.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "havuz.selector" . | nindent 6 }}
