image:
  repository: disablebot # build deploy/Dockerfile, and push it where the cluster can pull it
  tag: "" # the chart's appVersion

# An existing Secret with DISABLEBOT_APP_ID, DISABLEBOT_PRIVATE_KEY, DISABLEBOT_WEBHOOK_SECRET and
# DISABLEBOT_DATABASE_URL (Postgres), and any other secret setting.
secretName: disablebot

# For a private certificate authority: an existing ConfigMap whose key ca.crt holds every certificate to trust.
caConfigMap: ""

# Other DISABLEBOT_* settings.
env:
  DISABLEBOT_CLONE_CACHE_GB: "10"

roles:
  web:
    replicas: 2
    args: []
    resources:
      requests: {cpu: 100m, memory: 256Mi}
  worker:
    replicas: 2
    args: [] # [--poll] without a public address
    resources:
      requests: {cpu: 500m, memory: 512Mi}

ingress:
  host: "" # no Ingress without one
  className: ""
  tlsSecretName: ""
  annotations: {} # let bodies of 25 MB through
