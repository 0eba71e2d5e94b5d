# Reconciles the HelmRelease web now. Create it in that HelmRelease's namespace, shop.
# The account needs the roles helm-deployer and helm-reconciler.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-release-
spec:
  taskRef:
    name: helm-release
  serviceAccountName: helm-deployer
  params:
    - {name: helmrelease, value: shop/web}
