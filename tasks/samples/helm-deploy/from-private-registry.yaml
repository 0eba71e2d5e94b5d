# Installs a chart that cosign has signed, with values from a Secret, and runs its tests. It needs these:
#   kubectl create secret docker-registry registry-login --docker-server=registry.example.com --docker-username=... --docker-password=...
#   kubectl create configmap registry-ca --from-file=ca.crt
#   kubectl create secret generic signing-keys --from-file=cosign.pub
#   kubectl create secret generic podinfo-values --from-file=values.yaml
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-deploy-
spec:
  taskRef:
    name: helm-deploy
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: repo, value: "oci://registry.example.com/charts"}
    - {name: chart, value: podinfo}
    - {name: version, value: 6.x}
    - {name: release, value: private}
    - name: set
      value: |
        replicaCount=1
        ui.message=Hello from a private registry
    - {name: test, value: "true"}
  workspaces:
    - name: credentials
      secret: {secretName: registry-login}
    - name: ca
      configMap: {name: registry-ca}
    - name: keys
      secret: {secretName: signing-keys}
    - name: secret-values
      secret: {secretName: podinfo-values}
