apiVersion: tekton.dev/v1beta1
kind: StepAction
metadata:
  name: helm-diff
  annotations:
    tekton.dev/displayName: Preview a Helm upgrade
spec:
  description: >-
    Prints how the fetched chart differs from what is installed, and writes that to a file. The results of helm-status
    then say what a deploy would do.
  params:
    - name: output-dir
      type: string
      description: The folder to write to. Empty means that no file is written.
      default: ""
    - name: file
      type: string
      description: The diff's path in that folder.
      default: "release.diff"
    - name: work-dir
      type: string
      description: The folder that the steps of one run share. It holds values from Secrets, so keep it in memory.
    - name: tmp-volume
      type: string
      description: The name of a writable volume of the Task, to mount at /tmp.
      default: tmp
    - name: defer-failure
      type: string
      description: If true, a failure is recorded in the work folder for the later steps, and this step exits with 0.
      default: "false"
  image: registry.invalid/helmrun-steps:placeholder
  command: [/usr/local/bin/render]
  args:
    - --as=diff
    - --output-dir=$(params.output-dir)
    - --file=$(params.file)
    - --work-dir=$(params.work-dir)
    - --defer-failure=$(params.defer-failure)
  volumeMounts:
    - name: $(params.tmp-volume)
      mountPath: /tmp
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
    seccompProfile:
      type: RuntimeDefault
