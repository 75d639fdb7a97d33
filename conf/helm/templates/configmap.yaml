apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "millrace.name" . }}
  labels:
    {{- include "millrace.labels" . | nindent 4 }}
data:
  millrace.yaml: |
    {{- include "millrace.config" . | nindent 4 }}
