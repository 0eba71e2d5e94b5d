# Generated from steps/status/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-status
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Report the outcome of a Helm run
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Writes the outcome to the HelmRelease as conditions, history and events,
    and frees the release's lock. It comes last, and fails if an earlier step recorded
    a failure.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/status
  args:
  - --work-dir=$(params.work-dir)
  - --result=revision=$(step.results.revision.path)
  - --result=chart-version=$(step.results.chart-version.path)
  - --result=chart-digest=$(step.results.chart-digest.path)
  - --result=changed=$(step.results.changed.path)
  - --result=action=$(step.results.action.path)
  - --result=chart_ARTIFACT_INPUTS=$(step.results.chart_ARTIFACT_INPUTS.path)
  params:
  - name: work-dir
    type: string
    description: The folder that the steps of one run share. It holds values from
      Secrets, so keep it in memory.
  - name: tmp-volume
    type: string
    description: The name of a writable volume of the Task, to mount at /tmp.
    default: tmp
  results:
  - name: revision
    type: string
    description: The number of the Helm release's revision, if there is one.
  - name: chart-version
    type: string
    description: The chart's version, if it is known.
  - name: chart-digest
    type: string
    description: The chart's digest, if it is known.
  - name: changed
    type: string
    description: Whether the run changed the release, as true or false.
  - name: action
    type: string
    description: What the run did, as install, upgrade, adopt, correct-drift, test,
      check-metrics, rollback, uninstall or none.
  - name: chart_ARTIFACT_INPUTS
    type: object
    properties:
      digest:
        type: string
      uri:
        type: string
    description: The chart's URL and digest, for the provenance that Tekton Chains
      records.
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
