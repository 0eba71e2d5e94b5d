# A push of a branch or a tag to GitLab.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: gitlab-push
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: gitlab}
      params:
        - {name: eventTypes, value: [Push Hook, Tag Push Hook]}
        - {name: secretRef, value: {secretName: helmrun-webhooks, secretKey: gitlab}}
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            type(body.project.git_http_url) == string && type(body.project.git_ssh_url) == string &&
            body.project.git_http_url.matches(r'^https?://[\w.-]{1,253}(:\d{1,5})?/[\w.~%+/-]{1,400}$') &&
            body.project.git_ssh_url.matches(r'^(ssh://[\w.-]{1,64}@[\w.-]{1,253}(:\d{1,5})?/|[\w.-]{1,64}@[\w.-]{1,253}:)[\w.~%+/-]{1,400}$')
  bindings:
    - ref: gitlab-push
  template:
    ref: helm-request
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: gitlab-push
spec:
  params:
    - {name: urls, value: $(body.project.git_http_url) $(body.project.git_ssh_url)}
