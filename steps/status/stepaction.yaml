apiVersion: tekton.dev/v1beta1
kind: StepAction
metadata:
  name: helm-status
  annotations:
    tekton.dev/displayName: Report the outcome of a Helm run
spec:
  description: >-
    Writes the outcome to the HelmRelease as conditions, history and events, and frees the release's lock.
    It comes last, and fails if an earlier step recorded a failure.
  params:
    - name: work-dir
      type: string
      description: The folder that the steps of one run share. It holds values from Secrets, so keep it in memory.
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
      description: What the run did, as install, upgrade, adopt, correct-drift, test, check-metrics, rollback, uninstall or none.
    - name: chart_ARTIFACT_INPUTS
      type: object
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      properties:
        uri: {type: string}
        digest: {type: string}
  image: registry.invalid/helmrun-steps:placeholder
  command: [/usr/local/bin/status]
  args:
    - --work-dir=$(params.work-dir)
    - --result=revision=$(step.results.revision.path)
    - --result=chart-version=$(step.results.chart-version.path)
    - --result=chart-digest=$(step.results.chart-digest.path)
    - --result=changed=$(step.results.changed.path)
    - --result=action=$(step.results.action.path)
    - --result=chart_ARTIFACT_INPUTS=$(step.results.chart_ARTIFACT_INPUTS.path)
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
