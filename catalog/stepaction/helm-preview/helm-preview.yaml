# Generated from steps/preview/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-preview
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Preview a change to a Flux repository
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Clones a change to a Flux repository, and shows what it does to the
    objects of the HelmReleases there. It uses no cluster and no credentials. It fails
    on an error, and not on a change.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/preview
  args:
  - --url=$(params.url)
  - --revision=$(params.revision)
  - --base=$(params.base)
  - --path=$(params.path)
  - --format=$(params.format)
  - --selector=$(params.selector)
  - --mirrors=$(params.mirrors)
  - --kube-version=$(params.kube-version)
  - --api-versions=$(params.api-versions)
  - --allow-missing-secrets=$(params.allow-missing-secrets)
  - --skip-schema-validation=$(params.skip-schema-validation)
  - --allow-remote-schemas=$(params.allow-remote-schemas)
  - --report-dir=$(params.report-dir)
  - --result=changed=$(step.results.changed.path)
  - --result=summary=$(step.results.summary.path)
  - --result=base-commit=$(step.results.base-commit.path)
  params:
  - name: url
    type: string
    description: The URL of the Git repository, over HTTPS or HTTP. It is read with
      no credentials.
  - name: revision
    type: string
    description: The change, as a branch, a tag, a full ref such as refs/pull/7/head,
      or a commit's 40 hex digits.
  - name: base
    type: string
    description: What the change is to be merged into, in the same forms. HEAD is
      the default branch.
    default: HEAD
  - name: path
    type: string
    description: The folder to start from, such as clusters/production.
    default: .
  - name: format
    type: string
    description: The format of the log, as text, markdown or json.
    default: text
  - name: selector
    type: string
    description: A label selector for the HelmReleases to compare. Empty means all.
    default: ""
  - name: mirrors
    type: string
    description: Prefixes of URLs to read from elsewhere, as FROM=TO, parted by white
      space.
    default: ""
  - name: kube-version
    type: string
    description: The version of Kubernetes that charts see. Empty means that of helmrun's
      own libraries.
    default: ""
  - name: api-versions
    type: string
    description: APIs that charts see beside Kubernetes' own, parted by commas.
    default: ""
  - name: allow-missing-secrets
    type: string
    description: If true, Secrets and ConfigMaps that the repository lacks are done
      without.
    default: "false"
  - name: skip-schema-validation
    type: string
    description: If true, values are not checked against the charts' schemas.
    default: "false"
  - name: report-dir
    type: string
    description: A folder that gets the diff as diff.md and diff.json. Empty means
      none.
    default: ""
  - name: tmp-volume
    type: string
    description: The name of a writable volume of the Task, to mount at /tmp.
    default: tmp
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names.
    default: "false"
  results:
  - name: changed
    type: string
    description: Whether any HelmRelease changes, as true or false.
  - name: summary
    type: string
    description: What changes, in one line that holds no text from the repository.
  - name: base-commit
    type: string
    description: The commit that was compared with, which is where the change left
      its base.
  securityContext:
    capabilities:
      drop:
      - ALL
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    seccompProfile:
      type: RuntimeDefault
  volumeMounts:
  - name: $(params.tmp-volume)
    mountPath: /tmp
