apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: helm-promote
  annotations:
    tekton.dev/displayName: Promote a Helm chart from staging to production
spec:
  description: >-
    Deploys a chart to staging and tests it, then deploys that very digest to production. If the tag moves in between,
    production still gets what staging ran, or nothing. It needs no controller and no CRD, and is meant to be copied.
  params:
    - name: repo
      type: string
      description: A Helm repository (https://) or a registry (oci://).
    - name: chart
      type: string
      description: The chart's name.
    - name: version
      type: string
      description: A version or a range of them, which is resolved once, for staging. Empty means the newest.
      default: ""
    - name: release
      type: string
      description: The release's name in both namespaces. Empty means the chart's.
      default: ""
    - name: staging-namespace
      type: string
      description: The namespace that gets the chart first.
    - name: production-namespace
      type: string
      description: The namespace that gets it once staging is ready and its tests pass.
    - name: staging-values
      type: string
      description: Values for staging, as YAML. Whoever can read the run sees them.
      default: ""
    - name: production-values
      type: string
      description: Values for production, as YAML. Whoever can read the run sees them.
      default: ""
    - name: plain-http
      type: string
      description: If true, a registry is reached without TLS.
      default: "false"
    - name: allow-remote-schemas
      type: string
      description: >-
        If true, a chart's schema may download what its $ref names. Where helmrun's policy binds the run, that decides.
      default: "false"
  workspaces:
    - name: credentials
      description: Credentials for the chart's source, as helm-deploy takes them.
      optional: true
    - name: keys
      description: Public keys, one of which must have signed the chart.
      optional: true
    - name: production-kubeconfig
      description: A kubeconfig, if production is another cluster.
      optional: true
  results:
    - name: chart-version
      type: string
      description: The version that was promoted.
      value: $(tasks.production.results.chart-version)
    - name: chart-digest
      type: string
      description: The digest that was promoted.
      value: $(tasks.production.results.chart-digest)
    - name: revision
      type: string
      description: The number of the release's revision in production.
      value: $(tasks.production.results.revision)
    - name: chart_ARTIFACT_INPUTS
      type: object
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      value: $(tasks.production.results.chart_ARTIFACT_INPUTS[*])
  tasks:
    - name: staging
      taskRef: {name: helm-deploy}
      # The steps keep their own time. Tekton's default of an hour would cut a longer Helm action short.
      timeout: 0s
      params:
        - {name: repo, value: $(params.repo)}
        - {name: chart, value: $(params.chart)}
        - {name: version, value: $(params.version)}
        - {name: release, value: $(params.release)}
        - {name: namespace, value: $(params.staging-namespace)}
        - {name: values, value: $(params.staging-values)}
        - {name: plain-http, value: $(params.plain-http)}
        - {name: test, value: "true"}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
      workspaces:
        - {name: credentials, workspace: credentials}
        - {name: keys, workspace: keys}
    - name: production
      taskRef: {name: helm-deploy}
      # The steps keep their own time. Tekton's default of an hour would cut a longer Helm action short.
      timeout: 0s
      params:
        - {name: repo, value: $(params.repo)}
        - {name: chart, value: $(params.chart)}
        - {name: version, value: $(tasks.staging.results.chart-version)}
        - {name: digest, value: $(tasks.staging.results.chart-digest)}
        - {name: release, value: $(params.release)}
        - {name: namespace, value: $(params.production-namespace)}
        - {name: values, value: $(params.production-values)}
        - {name: plain-http, value: $(params.plain-http)}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
      workspaces:
        - {name: credentials, workspace: credentials}
        - {name: keys, workspace: keys}
        - {name: kubeconfig, workspace: production-kubeconfig}
