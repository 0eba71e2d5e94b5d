# Generated from pipelines/samples/helm-release-gated/approval.yaml by `make generate`. Do not edit.
# Plans the HelmRelease web, and waits a working day for: helmrun approve web -n shop
# Create it in that HelmRelease's namespace.
# The ServiceAccount needs the roles helm-deployer and helm-reconciler, and this:
#   kubectl create rolebinding planner -n shop --clusterrole=helmrun-planner --serviceaccount=shop:helm-deployer
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: helm-release-gated-
spec:
  pipelineRef:
    name: helm-release-gated
  taskRunTemplate:
    serviceAccountName: helm-deployer
    podTemplate:
      nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeouts:
    pipeline: 0s
  params:
    - {name: helmrelease, value: shop/web}
    - {name: approval-timeout, value: 8h}
