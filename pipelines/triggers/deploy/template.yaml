# It has no permissions until you bind a role to it in the release's namespace. The listener can start any run as this
# ServiceAccount, so give it no more than the chart needs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmrun-deployer
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerTemplate
metadata:
  name: helm-deploy
spec:
  params:
    - name: repo
    - name: branch
  resourcetemplates:
    - apiVersion: tekton.dev/v1
      kind: TaskRun
      metadata:
        generateName: helm-deploy-
      spec:
        serviceAccountName: helmrun-deployer
        podTemplate:
          nodeSelector: {kubernetes.io/os: linux}
        # The steps keep their own time. Tekton's default would end the run after an hour.
        timeout: 0s
        taskRef:
          name: helm-deploy
        params:
          - {name: repo, value: git+$(tt.params.repo)}
          # In full, or a tag of the same name would win.
          - {name: version, value: refs/heads/$(tt.params.branch)}
          # Edit these: the chart's folder, and the release.
          - {name: chart, value: charts/web}
          - {name: release, value: web}
          - {name: namespace, value: shop}
