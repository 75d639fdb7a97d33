# 3, or 1 for a broker that is lost with its volume. It cannot be changed after the install.
nodes: 3

# Built from conf/docker/Dockerfile, and pushed to a registry of yours.
image:
  repository: millrace
  # The chart's appVersion, unless this is set.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you have made, with the keys admin-password and, for three nodes, cluster-secret.
# Its other keys are files in /etc/millrace-secrets too, for settings such as auth.jwt.secret-file.
secretName: millrace

# A Secret of the type kubernetes.io/tls. It turns on TLS for Kafka's port and for HTTP.
tlsSecretName: ""

storage:
  size: 20Gi
  # The Kubernetes cluster's default, unless this is set.
  className: ""

# The heap is 40% of the memory limit.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    memory: 2Gi

# Whether each node must have a machine of its own. Turn it off only to try the chart on fewer than three.
spreadAcrossMachines: true
nodeSelector: {}
tolerations: []
podAnnotations: {}

clusterDomain: cluster.local

# Further settings, nested as in conf/millrace.yaml. They override the chart's.
config: {}
