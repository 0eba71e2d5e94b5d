# Rolls the HelmRelease web back, and holds it there. Create it in that HelmRelease's namespace, shop.
# The ServiceAccount needs the roles helm-deployer and helm-reconciler.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-rollback-
spec:
  taskRef:
    name: helm-rollback
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: helmrelease, value: shop/web}
