# Generated from tasks/samples/helm-uninstall/helmrelease.yaml by `make generate`. Do not edit.
# Removes the release of the suspended HelmRelease web. Create it in that HelmRelease's namespace, shop.
# The ServiceAccount needs the roles helm-deployer and helm-reconciler.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-uninstall-
spec:
  taskRef:
    name: helm-uninstall
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: helmrelease, value: shop/web}
