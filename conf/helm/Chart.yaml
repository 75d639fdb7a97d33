apiVersion: v2
name: millrace
description: A durable, partitioned message log that Kafka clients use unchanged and browsers subscribe to directly.
type: application
version: 0.1.0
appVersion: 0.1.0
# A node's number is its pod's label apps.kubernetes.io/pod-index, which earlier releases do not set.
kubeVersion: ">=1.28.0-0"
