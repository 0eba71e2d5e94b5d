apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-template
  annotations:
    tekton.dev/displayName: Render a Helm chart to a file
spec:
  description: >-
    Renders a chart into one file, as helm template does. It needs no permissions in the cluster, and lookup finds
    nothing.
  params:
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
      description: The release's namespace. Empty means the run's own.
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
    - name: kube-version
      type: string
      description: The version of Kubernetes that templates see, such as 1.34.0. Empty means Helm's default.
      default: ""
    - name: api-versions
      type: string
      description: Further APIs that templates see, one to a line, such as monitoring.coreos.com/v1.
      default: ""
    - name: include-crds
      type: string
      description: If true, the chart's folder crds comes first in the output.
      default: "false"
    - name: skip-tests
      type: string
      description: If true, the chart's tests are left out.
      default: "false"
    - name: file
      type: string
      description: The manifest's path in the workspace output.
      default: "manifest.yaml"
    - name: allow-remote-schemas
      type: string
      description: >-
        If true, a chart's schema may download what its $ref names. Where helmrun's policy binds the run, that decides.
      default: "false"
  workspaces:
    - name: source
      description: A chart, or values files.
      optional: true
      readOnly: true
    - name: secret-values
      description: Values files, as from a Secret, in the order of their names. They win over values, and are masked in logs.
      optional: true
      readOnly: true
    - name: credentials
      description: >-
        Credentials for the chart's source, as from a Secret: username and password, .dockerconfigjson, or identity and
        known_hosts. Without this workspace, the Docker and Git credentials of the ServiceAccount are used.
      optional: true
      readOnly: true
    - name: ca
      description: A private authority for the chart's source in ca.crt, and any client certificate in tls.crt and tls.key.
      optional: true
      readOnly: true
    - name: keys
      description: >-
        Public keys, one of which must have signed the chart: cosign's (*.pub), PGP's, or for a commit SSH's (*.sshpub).
        For notation, trustpolicy.json and certificates (*.crt, *.pem).
        It may also hold the trusted_root.json of a private Sigstore.
      optional: true
      readOnly: true
    - name: output
      description: Where the manifest is written, with the data of its Secrets. Without it, the chart is only checked.
      optional: true
  results:
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
      value: $(steps.status.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
      value: $(steps.status.results.chart-digest)
    - name: chart_ARTIFACT_INPUTS
      type: object
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      properties:
        uri: {type: string}
        digest: {type: string}
      value: $(steps.status.results.chart_ARTIFACT_INPUTS)
  volumes:
    # It holds values from Secrets, which must not reach the node's disk.
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
  stepTemplate:
    volumeMounts:
      - name: work
        mountPath: /helmrun/work
    # The pod asks for the sum over its steps, though only one works at a time.
    computeResources:
      requests:
        cpu: 5m
        memory: 24Mi
  # Tekton skips every step after a failed one, so all but the last defer their failure.
  steps:
    - name: fetch
      ref: {name: helm-fetch-chart}
      params:
        - {name: purpose, value: template}
        - {name: repo, value: $(params.repo)}
        - {name: chart, value: $(params.chart)}
        - {name: version, value: $(params.version)}
        - {name: digest, value: $(params.digest)}
        - {name: release, value: $(params.release)}
        - {name: namespace, value: $(params.namespace)}
        - {name: values, value: $(params.values)}
        - {name: values-files, value: $(params.values-files)}
        - {name: set, value: $(params.set)}
        - {name: set-string, value: $(params.set-string)}
        - {name: plain-http, value: $(params.plain-http)}
        - {name: keyless-issuer, value: $(params.keyless-issuer)}
        - {name: keyless-subject, value: $(params.keyless-subject)}
        - {name: skip-schema-validation, value: $(params.skip-schema-validation)}
        - {name: source-dir, value: $(workspaces.source.path)}
        - {name: secret-values-dir, value: $(workspaces.secret-values.path)}
        - {name: credentials-dir, value: $(workspaces.credentials.path)}
        - {name: ca-dir, value: $(workspaces.ca.path)}
        - {name: keys-dir, value: $(workspaces.keys.path)}
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
    - name: template
      ref: {name: helm-template}
      params:
        - {name: output-dir, value: $(workspaces.output.path)}
        - {name: kube-version, value: $(params.kube-version)}
        - {name: api-versions, value: $(params.api-versions)}
        - {name: include-crds, value: $(params.include-crds)}
        - {name: skip-tests, value: $(params.skip-tests)}
        - {name: file, value: $(params.file)}
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: status
      ref: {name: helm-status}
      params:
        - {name: work-dir, value: /helmrun/work}
