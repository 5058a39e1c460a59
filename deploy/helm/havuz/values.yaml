image:
  # Where you pushed the image of deploy/Dockerfile.
  repository: ""
  # Empty is the chart's appVersion.
  tag: ""
  pullSecrets: []

# Name one of these two Secrets.
# Its key DATABASE_URL holds postgres://user:password@host/database.
urlSecret: ""
# Its key havuz.ini holds a configuration. All its keys are files in /etc/havuz.
configSecret: ""

# Any of docs/settings.md. They win over havuz.ini.
settings:
  pool_mode: transaction
  max_client_conn: 1000

replicas: 2

# What all pods together may open to one server. Each gets an equal part, and one part is kept
# for the extra pod of a rollout. 0 leaves it to max_server_connections, which counts one pod only.
serverConnections: 60

drain:
  # A pod that is told to go gets no new clients, and serves those it has for this long. An
  # application whose connections live shorter than this notices nothing.
  clientSeconds: 30
  # Then open transactions have this long to finish.
  transactionSeconds: 30

disruptionBudget:
  maxUnavailable: 1

service:
  type: ClusterIP
  port: 6432

# The heap follows the memory limit. Without a CPU limit, set settings.threads.
resources:
  requests:
    cpu: 500m
    memory: 256Mi
  limits:
    cpu: "2"
    memory: 256Mi

podAnnotations: {}
nodeSelector: {}
tolerations: []
