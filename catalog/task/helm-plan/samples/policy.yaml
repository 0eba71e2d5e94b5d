# Generated from tasks/samples/helm-plan/policy.yaml by `make generate`. Do not edit.
# A Task decides in place of a person: it lets through any plan but one that would uninstall the release first.
# Create it in the HelmRelease's namespace.
# The ServiceAccount needs the roles helm-deployer and helm-reconciler, and this:
#   kubectl create rolebinding planner -n shop --clusterrole=helmrun-planner --serviceaccount=shop:helm-deployer
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: helm-plan-
spec:
  taskRunTemplate:
    serviceAccountName: helm-deployer
    podTemplate:
      nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeouts:
    pipeline: 0s
  params:
    - {name: helmrelease, value: shop/web}
  pipelineSpec:
    params:
      - {name: helmrelease, type: string}
    tasks:
      - name: plan
        taskRef: {name: helm-plan}
        timeout: 0s
        params:
          - {name: helmrelease, value: $(params.helmrelease)}
          - {name: needs-approval, value: "false"}
          - {name: run, value: $(context.pipelineRun.name)}
      - name: policy
        params:
          - {name: action, value: $(tasks.plan.results.action)}
        taskSpec:
          params:
            - {name: action, type: string}
          steps:
            - name: no-reinstall
              image: busybox:1.37
              command: [test, $(params.action), "!=", uninstall]
              securityContext:
                runAsNonRoot: true
                runAsUser: 65532
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
      - name: apply
        runAfter: [policy]
        taskRef: {name: helm-apply}
        timeout: 0s
        params:
          - {name: helmrelease, value: $(params.helmrelease)}
          - {name: plan, value: $(tasks.plan.results.plan)}
          - {name: source-revision, value: $(tasks.plan.results.source-revision)}
          - {name: run, value: $(context.pipelineRun.name)}
