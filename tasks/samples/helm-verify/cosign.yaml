# Checks a chart's cosign signature, with no access to the cluster. helm-deploy's samples say how to make the Secrets.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-verify-
spec:
  taskRef:
    name: helm-verify
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
    automountServiceAccountToken: false
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: repo, value: "oci://registry.example.com/charts"}
    - {name: chart, value: podinfo}
    - {name: version, value: 6.x}
  workspaces:
    - name: credentials
      secret: {secretName: registry-login}
    - name: ca
      configMap: {name: registry-ca}
    - name: keys
      secret: {secretName: signing-keys}
