apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "millrace.name" . }}
  labels:
    {{- include "millrace.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.nodes }}
  serviceName: {{ include "millrace.name" . }}-nodes
  # No node is ready before it has met the others, so they cannot start in turn.
  podManagementPolicy: Parallel
  # Time for a restarted node to catch up, before an update stops the next.
  minReadySeconds: 30
  selector:
    matchLabels:
      {{- include "millrace.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "millrace.labels" . | nindent 8 }}
      annotations:
        # Restarts the nodes when their settings change.
        checksum/config: {{ include "millrace.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      # Their variables would begin with MILLRACE_, and be taken for settings.
      enableServiceLinks: false
      # A clean stop hands the partitions over and flushes every log.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- if .Values.spreadAcrossMachines }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  {{- include "millrace.selector" . | nindent 18 }}
      {{- end }}
      containers:
        - name: millrace
          image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /etc/millrace/millrace.yaml]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            # Not the volume's root, which may hold lost+found.
            - {name: MILLRACE_DATA_DIR, value: /data/millrace}
          ports:
            - {name: kafka, containerPort: 9092}
            - {name: http, containerPort: 8080}
          {{- $scheme := include "millrace.scheme" . }}
          # A node is live while it recovers its logs or waits for the others, however long that takes.
          startupProbe:
            httpGet: {path: /health/live, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /health/live, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/millrace, readOnly: true}
            - {name: secrets, mountPath: /etc/millrace-secrets, readOnly: true}
            {{- if .Values.tlsSecretName }}
            - {name: tls, mountPath: /etc/millrace-tls, readOnly: true}
            {{- end }}
            # Native libraries are unpacked there.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: {{ include "millrace.name" . }}}
        - name: secrets
          secret: {secretName: {{ quote .Values.secretName }}, defaultMode: 0440}
        {{- if .Values.tlsSecretName }}
        - name: tls
          secret: {secretName: {{ quote .Values.tlsSecretName }}, defaultMode: 0440}
        {{- end }}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .Values.storage.size }}
