apiVersion: v2
name: ticksieve
description: Exactly-once de-duplication and event-time window features for market ticks on Kafka
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.25.0-0'
