{{/* Short enough for the labels that Kubernetes makes from a StatefulSet's name. */}}
{{- define "millrace.name" -}}
{{- $name := contains "millrace" .Release.Name | ternary .Release.Name (print .Release.Name "-millrace") -}}
{{- $name | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "millrace.selector" -}}
app.kubernetes.io/name: millrace
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "millrace.labels" -}}
{{ include "millrace.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Each pod has its own name under this one. */}}
{{- define "millrace.domain" -}}
{{ include "millrace.name" . }}-nodes.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end -}}

{{/* The config file of every node. The broker fills in the variables, which differ by pod. */}}
{{- define "millrace.config" -}}
{{- mergeOverwrite (include "millrace.ownConfig" . | fromYaml) .Values.config | toYaml -}}
{{- end -}}

{{- define "millrace.ownConfig" -}}
node: ${POD_INDEX}
auth:
  required: true
  admin-password-file: /etc/millrace-secrets/admin-password
tcp:
  advertised: ${POD_NAME}.{{ include "millrace.domain" . }}:9092
{{- if gt (int .Values.nodes) 1 }}
cluster:
  secret-file: /etc/millrace-secrets/cluster-secret
  members:
    {{- range $node := until (int .Values.nodes) }}
    - {{ $node }}@{{ include "millrace.name" $ }}-{{ $node }}.{{ include "millrace.domain" $ }}:9700
    {{- end }}
{{- end }}
{{- if .Values.tlsSecretName }}
tls:
  cert: /etc/millrace-tls/tls.crt
  key: /etc/millrace-tls/tls.key
{{- end }}
{{- end -}}

{{/* The scheme that the HTTP port speaks, which the user's settings may change. */}}
{{- define "millrace.scheme" -}}
{{- $config := include "millrace.config" . | fromYaml -}}
{{- dig "http" "tls" (hasKey $config "tls") $config | toString | eq "true" | ternary "HTTPS" "HTTP" -}}
{{- end -}}
