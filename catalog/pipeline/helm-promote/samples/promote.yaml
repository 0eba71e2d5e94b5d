# Generated from pipelines/samples/helm-promote/promote.yaml by `make generate`. Do not edit.
# Deploys the newest 6.x to the namespace staging, and then that digest to production. Create it in staging.
# The ServiceAccount needs the role helm-deployer in both:
#   kubectl apply -n production -f tasks/rbac/helm-deployer.yaml
#   kubectl create rolebinding promoter -n production --role=helm-deployer --serviceaccount=staging:helm-deployer
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: helm-promote-
spec:
  pipelineRef:
    name: helm-promote
  taskRunTemplate:
    serviceAccountName: helm-deployer
    podTemplate:
      nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeouts:
    pipeline: 0s
  params:
    - {name: repo, value: "oci://registry.example.com/charts"}
    - {name: chart, value: podinfo}
    - {name: version, value: 6.x}
    - {name: staging-namespace, value: staging}
    - {name: production-namespace, value: production}
    - {name: production-values, value: "replicaCount: 3"}
