# Generated from steps/plan/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-plan
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Store the plan of a Helm run
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Stores the digests and the diff of a change as a ReleasePlan beside
    its HelmRelease. It comes last, after helm-fetch and helm-render. If one of them
    has failed, it writes that to the HelmRelease and fails.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/plan
  args:
  - --needs-approval=$(params.needs-approval)
  - --work-dir=$(params.work-dir)
  - --result=plan=$(step.results.plan.path)
  - --result=changed=$(step.results.changed.path)
  - --result=action=$(step.results.action.path)
  - --result=chart-version=$(step.results.chart-version.path)
  - --result=chart-digest=$(step.results.chart-digest.path)
  - --result=values-digest=$(step.results.values-digest.path)
  - --result=source-revision=$(step.results.source-revision.path)
  params:
  - name: needs-approval
    type: string
    description: If true, nothing applies the plan until a person has approved it.
      Set it to false where a Task decides.
    default: "true"
  - name: work-dir
    type: string
    description: The folder that the steps of one run share. It holds values from
      Secrets, so keep it in memory.
  results:
  - name: plan
    type: string
    description: The plan's ID, or none if no new revision is due.
  - name: changed
    type: string
    description: Whether there is a plan, as true or false.
  - name: action
    type: string
    description: What applying would do first, such as install, upgrade, uninstall
      (to install afresh) or none.
  - name: chart-version
    type: string
    description: The chart's version.
  - name: chart-digest
    type: string
    description: The chart's digest.
  - name: values-digest
    type: string
    description: The digest of the values. If any come from a Secret it is keyed,
      so that no guess at one can be checked.
  - name: source-revision
    type: string
    description: The revision of the source that was planned, for helm-apply.
  securityContext:
    capabilities:
      drop:
      - ALL
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    seccompProfile:
      type: RuntimeDefault
