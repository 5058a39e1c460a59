apiVersion: v2
name: havuz
description: A connection pooler for PostgreSQL
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
