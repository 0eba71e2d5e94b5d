# The engines that may carry out runs: tekton, argo and local. The first is the default. With local, the controller has the runner's rights.
engines: [tekton, local]

controller:
  # Required. No public registry hosts it: `make images REGISTRY=...` pushes it and prints its reference.
  image: ""
  # One leads, and the others stand by.
  replicas: 1
  # The most runs that are live at once.
  maxRuns: 50
  # The most of them that are at work, as opposed to waiting for a rollout or a hook.
  maxBusyRuns: 20
  # The most HelmReleases that are examined at once.
  concurrent: 8
  # Serve only the HelmReleases in this namespace, or with these labels. Empty means all.
  watchNamespace: ""
  watchLabelSelector: ""
  logLevel: info
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
  # For a cloud identity.
  serviceAccountAnnotations: {}

runner:
  # The rights of a run that impersonates no service account.
  clusterRole: cluster-admin
  serviceAccountAnnotations: {}

# Names of Secrets in helmrun's namespace, for pulling the controller's image and the steps'.
imagePullSecrets: []

crds:
  # auto: install each of Flux's CRDs that is absent, and upgrade those that this release installed.
  # Or always, or never. Uninstalling the chart deletes none.
  install: auto

rbac:
  # Add HelmReleases and sources to Kubernetes' view, edit and admin roles.
  aggregateRoles: true

cleanup:
  # How many finished runs are kept for each release. -1 keeps all.
  keepSucceededRuns: 3
  keepFailedRuns: 2
  # How often to look for stale Leases and orphaned releases.
  interval: 1m
  # Uninstall a release once its HelmRelease has been gone for orphanGrace. Otherwise it is only reported.
  deleteOrphans: false
  orphanGrace: 10m

# Where to post every event, such as http://notification-controller.flux-system.svc.cluster.local./
eventsAddr: ""

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For all three, such as the label by which your Prometheus selects them.
  labels: {}

# What releases may do. The controller and every run in its namespace obey it.
policy:
  # Impersonated for a HelmRelease that names no service account. If empty, such a release has the runner's rights.
  defaultServiceAccount: ""
  allowCrossNamespaceRefs: true
  requireVerifiedCharts: false
  allowRemoteSchemas: true
  allowDNSLookups: false
  # What a HelmRelease's kubeconfig for another cluster may hold.
  kubeConfig:
    allowExec: false
    allowFiles: false
    allowInsecureTLS: false
    allowAccountTokens: false
  # For example:
  #   - match: team-*
  #     engines: [tekton]
  #     pipelines: [helm-release, audited-release]
  #   - match: payments
  #     requiredPipeline: audited-release
  namespaces: []

# Quantities such as 256Mi. Empty keeps the binaries' default, which their --help shows.
limits:
  indexSize: ""
  chartSize: ""
  checkoutSize: ""
  valuesSize: ""

# Variables for the controller and every step: HTTPS_PROXY, NO_PROXY, or any flag as HELMRUN_FLAG_NAME.
# They are kept in a ConfigMap, so put no credential here.
env: {}
