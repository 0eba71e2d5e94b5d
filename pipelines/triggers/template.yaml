apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerTemplate
metadata:
  name: helm-request
spec:
  params:
    - {name: urls, default: ""}
    - {name: helmrelease, default: ""}
    - {name: rollback, default: ""}
  resourcetemplates:
    - apiVersion: tekton.dev/v1
      kind: TaskRun
      metadata:
        generateName: helm-request-
      spec:
        serviceAccountName: helmrun-requester
        podTemplate:
          nodeSelector: {kubernetes.io/os: linux}
        timeout: 10m
        taskRef:
          resolver: cluster
          params:
            - {name: kind, value: task}
            - {name: namespace, value: helmrun-system}
            - {name: name, value: helm-request}
        params:
          - {name: urls, value: $(tt.params.urls)}
          - {name: helmrelease, value: $(tt.params.helmrelease)}
          - {name: rollback, value: $(tt.params.rollback)}
