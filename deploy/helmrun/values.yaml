# The engines that may carry out runs: tekton, argo and local. The first is the default.
# With local, the controller has the runner's permissions.
engines: [tekton, local]

# The HOST[:PORT][/PREFIX] that holds the images of a packaged chart, which pins their digests. Empty means the one that it was published to.
registry: ""

controller:
  # The whole reference of the controller's image, in place of the one under registry. The chart in a checkout needs it: `make images REGISTRY=...` prints one.
  image: ""
  # One leads, and the others stand by.
  replicas: 1
  # The most runs that are live at once. 0 means 50.
  maxRuns: 0
  # The most of them that are at work, as opposed to waiting for a rollout or a hook. 0 means 20, or all of them if maxRuns is set.
  maxBusyRuns: 0
  # The most HelmReleases that are examined at once.
  concurrent: 8
  # Serve only the HelmReleases in this namespace. Empty means all.
  watchNamespace: ""
  # Serve only the HelmReleases with these labels. Empty means all.
  watchLabelSelector: ""
  # Write the status and events of the sources that watchNamespace and watchLabelSelector match, unless Flux's source-controller serves them. If false, only the sources that a release uses are polled.
  sourceStatus: true
  # The least level to log: debug, info, warn or error.
  logLevel: info
  # Requests and limits of the controller, in which the local engine's runs happen too.
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
  # Labels that the controller's node must have, beside kubernetes.io/os: linux.
  nodeSelector: {}
  # The controller's tolerations, as in a pod.
  tolerations: []
  # The controller's affinity, as in a pod.
  affinity: {}
  # The controller's PriorityClass.
  priorityClassName: ""
  # Annotations of the ServiceAccount helmrun-controller, as for a cloud identity.
  serviceAccountAnnotations: {}

runner:
  # The whole reference of the steps' image, in place of the one under registry.
  image: ""
  # The permissions of a release in a trusted namespace. It must let a run impersonate ServiceAccounts.
  clusterRole: cluster-admin
  # The shape of runs on Tekton: compact for all steps in one container, separate for a container each, or auto for compact while runs are queueing.
  shape: auto
  # Requests and limits of each step, over the catalog's own. A pod asks for the sum of its steps' requests.
  resources: {}
  # Labels that the node of a run's pod must have, beside kubernetes.io/os: linux.
  nodeSelector: {}
  # The tolerations of a run's pods.
  tolerations: []
  # The affinity of a run's pods.
  affinity: {}
  # The PriorityClass of a run's pods.
  priorityClassName: ""
  # Don't add kubernetes.io/os: linux to the nodeSelector of a run's pods.
  allowAnyOS: false
  # Don't opt a run's pods out of Istio's and Linkerd's sidecar injection.
  allowSidecarInjection: false
  # Don't ask cluster-autoscaler and Karpenter to leave a run's pods on their node.
  allowEviction: false
  # Annotations of the ServiceAccount helmrun-runner, as for a cloud identity.
  serviceAccountAnnotations: {}

catalog:
  # Install the Tasks, Pipelines and WorkflowTemplates that runs are made from. A packaged chart has them, and the one in a checkout does not.
  install: true

# Names of Secrets in helmrun's namespace, for pulling the controller's image and the steps'.
imagePullSecrets: []

proxy:
  # The proxy for https:// and oci:// URLs, such as http://proxy.example.com:3128.
  # If it has a password, use envFromSecret.
  https: ""
  # The proxy for http:// URLs.
  http: ""
  # Hosts, domains and CIDR ranges to reach directly. The API server, Services and 169.254.0.0/16 are too.
  noProxy: []

# Certificate authorities that the controller and every step trust beside the public ones, as PEM text.
caCertificates: ""

crds:
  # auto: install each of Flux's CRDs that is absent, and upgrade those that this release installed.
  # Or always, or never. Uninstalling the chart deletes none.
  install: auto

rbac:
  # Add HelmReleases and sources to Kubernetes' view, edit and admin roles.
  aggregateRoles: true

ui:
  # Serve the web page to a team, behind the Service helmrun-ui. It runs where the controller may, and its ServiceAccount may impersonate any user.
  enabled: false
  # Where people open the page, such as https://helmrun.example.com. Register it at your provider, with /auth/callback after it.
  url: ""
  # Turn off every action.
  readOnly: false
  oidc:
    # The URL of the OpenID Connect provider at which people sign in.
    issuer: ""
    # The page's ID at the provider.
    clientID: ""
    # A Secret in helmrun's namespace whose key clientSecret has the page's secret. Empty means a public client.
    clientSecretName: ""
    # The scopes to ask for, beside openid. Many providers need groups here, and offline_access to renew a session.
    scopes: [email, profile]
    # The claim of the ID token that names the user.
    usernameClaim: email
    # What is put before the user's name. Give it the API server's own prefix, so that people have the same name in kubectl.
    usernamePrefix: "oidc:"
    # The claim that lists the user's groups.
    groupsClaim: groups
    # What is put before each group's name.
    groupsPrefix: "oidc:"
    # The provider's groups that are passed on to Kubernetes, and that the page may impersonate. ["*"] means all.
    groups: []
  # Requests and limits of the page's server.
  resources:
    requests:
      cpu: 20m
      memory: 64Mi

cleanup:
  # How many successful runs are kept for each release. -1 keeps all.
  keepSucceededRuns: 3
  # How many failed runs are kept for each release. -1 keeps all.
  keepFailedRuns: 2
  # How often to look for stale Leases and orphaned releases.
  interval: 1m
  # Uninstall a release once its HelmRelease has been gone for orphanGrace. Otherwise it is only reported.
  deleteOrphans: false
  # How long a release may be without its HelmRelease before deleteOrphans applies.
  orphanGrace: 10m

# Where to post every event, such as http://notification-controller.flux-system.svc.cluster.local./
eventsAddr: ""

monitoring:
  # A ServiceMonitor for the controller's metrics. It needs the Prometheus Operator's CRDs.
  serviceMonitor: false
  # A PrometheusRule with the alerts. It needs the Prometheus Operator's CRDs.
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For all three, such as the label by which your Prometheus selects them.
  labels: {}

# What releases may do. The controller and every run in its namespace obey it.
policy:
  # Globs, such as infra-*. In these namespaces and in helmrun's own, a HelmRelease that names no ServiceAccount has the
  # runner's permissions, and a source may use helmrun's cloud identity. ["*"] is how Flux behaves.
  trustedNamespaces: []
  # The ClusterRole that such a HelmRelease holds in any other namespace, and only there. Empty means helmrun-tenant:
  # Kubernetes' admin, and each ClusterRole that has the label helmrun.dev/aggregate-to-tenant: "true".
  namespaceRole: ""
  # If set, impersonated for a HelmRelease that names no ServiceAccount, in every namespace.
  defaultServiceAccount: ""
  # Let a HelmRelease name a source in another namespace.
  allowCrossNamespaceRefs: true
  # Refuse a chart whose signature was not checked.
  requireVerifiedCharts: false
  # Let a chart's values schema download what its $ref names.
  allowRemoteSchemas: false
  # Let a template's getHostByName ask DNS.
  allowDNSLookups: false
  # What a HelmRelease's kubeconfig for another cluster may hold.
  kubeConfig:
    # A binary to run for credentials, in helmrun's pod.
    allowExec: false
    # Paths of files in helmrun's pod.
    allowFiles: false
    # Plain HTTP, or insecure-skip-tls-verify.
    allowInsecureTLS: false
    # With a configMapRef of provider generic, a token of a ServiceAccount in its namespace, sent to any URL.
    allowAccountTokens: false
  # Kinds that are never deleted, beside those that are known to hold data, as Kind or Kind.group.
  protectedKinds: []
  # The engines and Pipelines that namespaces may or must use, where data may be deleted, and where the pre-flight
  # only warns. The first rule that matches applies; for requiredPipeline, the first that has it. For example:
  #   - match: preview-*
  #     allowDelete: true
  #     preflight: warn
  #   - match: team-*
  #     engines: [tekton]
  #     pipelines: [helm-release, audited-release]
  #   - match: payments
  #     requiredPipeline: audited-release
  namespaces: []
  # Read what is under one URL from under another, as `helmrun render --mirror` does. For example:
  #   - from: oci://ghcr.io
  #     to: oci://registry.example.com/ghcr
  mirrors: []

# Quantities such as 256Mi. Empty keeps the binaries' default, which their --help shows.
limits:
  # The largest index of a Helm repository.
  indexSize: ""
  # The largest chart, unpacked and with its dependencies.
  chartSize: ""
  # The largest checkout of a Git repository or bucket.
  checkoutSize: ""
  # The largest values of a release.
  valuesSize: ""
  # The CPU time that one render of a chart may take, as a duration. Empty means 15s.
  renderTime: ""
  # The memory that one render may take. Empty means 512Mi. It is never more than half of the container's limit.
  renderMemory: ""
  # The largest output of one render. Empty means 16Mi.
  renderOutput: ""

# Variables for the controller and every step, such as any flag as HELMRUN_FLAG_NAME.
# They are kept in a ConfigMap, so put no credential here.
env: {}

# The name of a Secret in helmrun's namespace whose keys become variables too, such as an HTTPS_PROXY with a password. Previews don't get it.
envFromSecret: ""
