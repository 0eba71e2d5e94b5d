# Generated from pipelines/samples/helm-rollback/helmrelease.yaml by `make generate`. Do not edit.
# Rolls the HelmRelease web back, and holds it there. Create it in that HelmRelease's namespace, shop.
# The account needs the roles helm-deployer and helm-reconciler.
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: helm-rollback-
spec:
  pipelineRef:
    name: helm-rollback
  taskRunTemplate:
    serviceAccountName: helm-deployer
  params:
    - {name: helmrelease, value: shop/web}
