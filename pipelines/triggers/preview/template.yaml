apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerTemplate
metadata:
  name: helm-preview
spec:
  params:
    - name: url
    - name: revision
    - name: base
  resourcetemplates:
    - apiVersion: tekton.dev/v1
      kind: PipelineRun
      metadata:
        generateName: helm-preview-
        labels:
          helmrun.dev/untrusted: "true"
      spec:
        taskRunTemplate:
          serviceAccountName: helmrun-previewer
          podTemplate:
            nodeSelector: {kubernetes.io/os: linux}
            automountServiceAccountToken: false
            enableServiceLinks: false
        timeouts:
          pipeline: 15m
        pipelineRef:
          resolver: cluster
          params:
            - {name: kind, value: pipeline}
            - {name: namespace, value: helmrun-system}
            - {name: name, value: helm-preview}
        params:
          - {name: url, value: $(tt.params.url)}
          - {name: revision, value: $(tt.params.revision)}
          - {name: base, value: $(tt.params.base)}
          # The folder to start from, such as clusters/production.
          - {name: path, value: .}
