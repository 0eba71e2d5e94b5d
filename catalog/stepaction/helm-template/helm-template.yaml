# Generated from steps/render/template.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-template
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Render a Helm chart to a file
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Renders the fetched chart with no cluster, as helm template does.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/render
  args:
  - --as=template
  - --output-dir=$(params.output-dir)
  - --kube-version=$(params.kube-version)
  - --api-versions=$(params.api-versions)
  - --include-crds=$(params.include-crds)
  - --skip-tests=$(params.skip-tests)
  - --file=$(params.file)
  - --work-dir=$(params.work-dir)
  - --defer-failure=$(params.defer-failure)
  params:
  - name: output-dir
    type: string
    description: The folder to write to. Empty means that no file is written.
    default: ""
  - name: kube-version
    type: string
    description: The version of Kubernetes that templates see, such as 1.34.0. Empty
      means Helm's default.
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
    description: The manifest's path in that folder.
    default: manifest.yaml
  - name: work-dir
    type: string
    description: The folder that the steps of one run share. It holds values from
      Secrets, so keep it in memory.
  - name: tmp-volume
    type: string
    description: The name of a writable volume of the Task, to mount at /tmp.
    default: tmp
  - name: defer-failure
    type: string
    description: If true, a failure is recorded in the work folder for the later steps,
      and this step exits with 0.
    default: "false"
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
