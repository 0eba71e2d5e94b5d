apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: helm-preview
  annotations:
    tekton.dev/displayName: Preview a change to a Flux repository
spec:
  description: >-
    Clones a change to a Flux repository, and shows what it does to the objects of the HelmReleases there.
    It uses no cluster and no credentials. It fails on an error, and not on a change.
  params:
    - name: url
      type: string
      description: The URL of the Git repository, over HTTPS or HTTP. It is read with no credentials.
    - name: revision
      type: string
      description: The change, as a branch, a tag, a full ref such as refs/pull/7/head, or a commit's 40 hex digits.
    - name: base
      type: string
      description: What the change is to be merged into, in the same forms. HEAD is the default branch.
      default: "HEAD"
    - name: path
      type: string
      description: The folder to start from, such as clusters/production.
      default: "."
    - name: format
      type: string
      description: The format of the log, as text, markdown or json.
      default: "text"
    - name: selector
      type: string
      description: A label selector for the HelmReleases to compare. Empty means all.
      default: ""
    - name: mirrors
      type: string
      description: Prefixes of URLs to read from elsewhere, as FROM=TO, parted by white space.
      default: ""
    - name: kube-version
      type: string
      description: The version of Kubernetes that charts see. Empty means that of helmrun's own libraries.
      default: ""
    - name: api-versions
      type: string
      description: APIs that charts see beside Kubernetes' own, parted by commas.
      default: ""
    - name: allow-missing-secrets
      type: string
      description: If true, Secrets and ConfigMaps that the repository lacks are done without.
      default: "false"
    - name: skip-schema-validation
      type: string
      description: If true, values are not checked against the charts' schemas.
      default: "false"
    - name: allow-remote-schemas
      type: string
      description: If true, a chart's schema may download what its $ref names.
      default: "false"
  workspaces:
    - name: report
      description: Gets the diff as diff.md and diff.json, for a later Task to post.
      optional: true
  results:
    - name: changed
      type: string
      description: Whether any HelmRelease changes, as true or false.
      value: $(tasks.preview.results.changed)
    - name: summary
      type: string
      description: What changes, in one line that holds no text from the repository.
      value: $(tasks.preview.results.summary)
    - name: base-commit
      type: string
      description: The commit that was compared with, which is where the change left its base.
      value: $(tasks.preview.results.base-commit)
  tasks:
    - name: preview
      taskRef: {name: helm-preview}
      workspaces:
        - {name: report, workspace: report}
      params:
        - {name: url, value: $(params.url)}
        - {name: revision, value: $(params.revision)}
        - {name: base, value: $(params.base)}
        - {name: path, value: $(params.path)}
        - {name: format, value: $(params.format)}
        - {name: selector, value: $(params.selector)}
        - {name: mirrors, value: $(params.mirrors)}
        - {name: kube-version, value: $(params.kube-version)}
        - {name: api-versions, value: $(params.api-versions)}
        - {name: allow-missing-secrets, value: $(params.allow-missing-secrets)}
        - {name: skip-schema-validation, value: $(params.skip-schema-validation)}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
