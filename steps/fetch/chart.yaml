apiVersion: tekton.dev/v1beta1
kind: StepAction
metadata:
  name: helm-fetch-chart
  annotations:
    tekton.dev/displayName: Fetch a Helm chart by its URL
spec:
  description: >-
    Takes the place of helm-fetch where there is no HelmRelease. It describes a release by parameters and folders, and
    puts the verified chart and its values in the work folder.
  params:
    - name: purpose
      type: string
      description: What the later steps do, as deploy, helm-upgrade, diff, template or verify.
      default: "deploy"
    - name: repo
      type: string
      description: >-
        Where the chart is: a Helm repository (https://), a registry (oci://), or a Git repository (ssh://,
        git+https://, or a URL that ends in .git). Empty means the workspace source.
      default: ""
    - name: chart
      type: string
      description: The chart's name. In Git or the workspace source, the path of its folder or archive.
    - name: version
      type: string
      description: >-
        A version or a range of them. For Git, a branch, tag or commit. Empty means the newest, or Git's default branch.
      default: ""
    - name: digest
      type: string
      description: >-
        The digest that the chart must have, as the result chart-digest gives it. A registry is asked for this very
        digest.
      default: ""
    - name: release
      type: string
      description: The release's name. Empty means the chart's.
      default: ""
    - name: namespace
      type: string
      description: The release's namespace. Empty means that of the kubeconfig's context, or else the run's own.
      default: ""
    - name: values
      type: string
      description: >-
        Values, as YAML. Whoever can read the run sees them, so put secrets in the workspace secret-values. Kubernetes
        turns $$ into $ here, unless the run's ServiceAccount may get its own pod.
      default: ""
    - name: values-files
      type: string
      description: >-
        Values files, one to a line, in the Git repository or else in the workspace source. Later files win, and values
        wins over them all.
      default: ""
    - name: set
      type: string
      description: >-
        Lists for helm's --set, one to a line, such as image.tag=1.2,replicas=3. They win over values and secret-values.
        Kubernetes turns $$ into $ here, unless the run's ServiceAccount may get its own pod.
      default: ""
    - name: set-string
      type: string
      description: As set, but every value is a string.
      default: ""
    - name: plain-http
      type: string
      description: If true, a registry is reached without TLS.
      default: "false"
    - name: keyless-issuer
      type: string
      description: A regular expression for the whole OIDC issuer of a keyless cosign signature that the chart must have.
      default: ""
    - name: keyless-subject
      type: string
      description: A regular expression for the whole subject of that signature.
      default: ""
    - name: skip-schema-validation
      type: string
      description: If true, the values are not checked against the chart's schema.
      default: "false"
    - name: crds
      type: string
      description: >-
        What becomes of the chart's folder crds. With create, missing CRDs are made; with update, the others are updated
        too; with skip, neither.
      default: "create"
    - name: create-namespace
      type: string
      description: If true, the namespace is made if it is missing.
      default: "false"
    - name: take-ownership
      type: string
      description: If true, objects that exist and are not the release's are taken over. Otherwise they fail the release.
      default: "false"
    - name: wait
      type: string
      description: If true, the release fails unless its objects become ready and its Jobs complete.
      default: "true"
    - name: timeout
      type: string
      description: How long each action may take, such as 90s or 10m.
      default: "5m"
    - name: test
      type: string
      description: If true, the chart's tests are run, and a failed test fails the release.
      default: "false"
    - name: rollback-on-failure
      type: string
      description: If true, a failed upgrade is rolled back to the last revision that worked.
      default: "true"
    - name: uninstall-on-failure
      type: string
      description: If true, a failed first install is removed. Otherwise it stays to be looked at, and the next run upgrades it.
      default: "false"
    - name: always-upgrade
      type: string
      description: If true, a revision is made even if the chart and the values are those of the last.
      default: "false"
    - name: correct-drift
      type: string
      description: If true and no revision is due, objects that were edited or deleted by hand are restored.
      default: "false"
    - name: max-history
      type: string
      description: How many revisions are kept, besides older ones that are still needed. 0 keeps all.
      default: "10"
    - name: helm-flags
      type: string
      description: Flags of helm upgrade, for the purpose helm-upgrade.
      default: ""
    - name: source-dir
      type: string
      description: The folder of the workspace that helm-deploy calls source. Empty means none.
      default: ""
    - name: secret-values-dir
      type: string
      description: The folder of the workspace that helm-deploy calls secret-values. Empty means none.
      default: ""
    - name: credentials-dir
      type: string
      description: The folder of the workspace that helm-deploy calls credentials. Empty means none.
      default: ""
    - name: ca-dir
      type: string
      description: The folder of the workspace that helm-deploy calls ca. Empty means none.
      default: ""
    - name: keys-dir
      type: string
      description: The folder of the workspace that helm-deploy calls keys. Empty means none.
      default: ""
    - name: kubeconfig-dir
      type: string
      description: The folder of the workspace that helm-deploy calls kubeconfig. Empty means none.
      default: ""
    - name: ignore-owner
      type: string
      description: If true, the release is deployed even if a HelmRelease owns it. Otherwise that fails the run.
      default: "false"
    - name: allow-delete
      type: string
      description: >-
        The objects that may be deleted though they hold data, as Kind/name with commas between them, or *.
        Any other such object is kept.
      default: ""
    - name: start-empty
      type: string
      description: >-
        The bound claims that an upgrade may leave behind to start on empty ones, as Kind/name with commas
        between them, or *. They are kept. Without it, such an upgrade is refused.
      default: ""
    - name: recreate
      type: string
      description: >-
        The objects that are deleted and created again if an immutable field changes, as Kind/name with commas
        between them, or *. One that holds data also needs allow-delete.
      default: ""
    - name: preflight
      type: string
      description: >-
        With warn, the release goes on even if the API server refuses a dry run of it. With enforce, the default,
        it stops before the first write.
      default: ""
    - name: metric-check
      type: string
      description: The spec of a MetricCheck, as YAML, that a new revision must pass. Empty means none.
      default: ""
    - name: metric-credentials-dir
      type: string
      description: The folder of the workspace that helm-deploy calls metric-credentials. Empty means none.
      default: ""
    - name: work-dir
      type: string
      description: The folder that the steps of one run share. It holds values from Secrets, so keep it in memory.
    - name: tmp-volume
      type: string
      description: The name of a writable volume of the Task, to mount at /tmp.
      default: tmp
    - name: defer-failure
      type: string
      description: If true, a failure is recorded in the work folder for the later steps, and this step exits with 0.
      default: "false"
    - name: allow-remote-schemas
      type: string
      description: >-
        If true, a chart's schema may download what its $ref names. Where helmrun's policy binds the run, that decides.
      default: "false"
  image: registry.invalid/helmrun-steps:placeholder
  command: [/usr/local/bin/fetch]
  args:
    - --purpose=$(params.purpose)
    - --repo=$(params.repo)
    - --chart=$(params.chart)
    - --version=$(params.version)
    - --digest=$(params.digest)
    - --release=$(params.release)
    - --namespace=$(params.namespace)
    - --values=$(params.values)
    - --values-files=$(params.values-files)
    - --set=$(params.set)
    - --set-string=$(params.set-string)
    - --plain-http=$(params.plain-http)
    - --keyless-issuer=$(params.keyless-issuer)
    - --keyless-subject=$(params.keyless-subject)
    - --skip-schema-validation=$(params.skip-schema-validation)
    - --allow-remote-schemas=$(params.allow-remote-schemas)
    - --crds=$(params.crds)
    - --create-namespace=$(params.create-namespace)
    - --take-ownership=$(params.take-ownership)
    - --wait=$(params.wait)
    - --timeout=$(params.timeout)
    - --test=$(params.test)
    - --rollback-on-failure=$(params.rollback-on-failure)
    - --uninstall-on-failure=$(params.uninstall-on-failure)
    - --always-upgrade=$(params.always-upgrade)
    - --correct-drift=$(params.correct-drift)
    - --max-history=$(params.max-history)
    - --helm-flags=$(params.helm-flags)
    - --source-dir=$(params.source-dir)
    - --secret-values-dir=$(params.secret-values-dir)
    - --credentials-dir=$(params.credentials-dir)
    - --ca-dir=$(params.ca-dir)
    - --keys-dir=$(params.keys-dir)
    - --kubeconfig-dir=$(params.kubeconfig-dir)
    - --ignore-owner=$(params.ignore-owner)
    - --allow-delete=$(params.allow-delete)
    - --start-empty=$(params.start-empty)
    - --recreate=$(params.recreate)
    - --preflight=$(params.preflight)
    - --metric-check=$(params.metric-check)
    - --metric-credentials-dir=$(params.metric-credentials-dir)
    - --work-dir=$(params.work-dir)
    - --defer-failure=$(params.defer-failure)
  volumeMounts:
    - name: $(params.tmp-volume)
      mountPath: /tmp
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
    seccompProfile:
      type: RuntimeDefault
