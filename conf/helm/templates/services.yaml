# Where clients begin. It leads to the nodes that are ready.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "millrace.name" . }}
  labels:
    {{- include "millrace.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "millrace.selector" . | nindent 4 }}
  ports:
    - {name: kafka, port: 9092}
    - {name: http, port: 8080}
---
# Gives each pod a name.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "millrace.name" . }}-nodes
  labels:
    {{- include "millrace.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # Nodes must find each other to become ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "millrace.selector" . | nindent 4 }}
  ports:
    - {name: kafka, port: 9092}
    - {name: http, port: 8080}
