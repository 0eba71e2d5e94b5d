# Generated from pipelines/samples/helm-uninstall/helmrelease.yaml by `make generate`. Do not edit.
# Removes the release of the suspended HelmRelease web. Create it in that HelmRelease's namespace, shop.
# The ServiceAccount needs the roles helm-deployer and helm-reconciler.
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: helm-uninstall-
spec:
  pipelineRef:
    name: helm-uninstall
  taskRunTemplate:
    serviceAccountName: helm-deployer
    podTemplate:
      nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeouts:
    pipeline: 0s
  params:
    - {name: helmrelease, value: shop/web}
