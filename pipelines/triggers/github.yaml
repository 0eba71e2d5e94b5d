# A push of a branch or a tag to GitHub.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: github-push
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: github}
      params:
        - {name: eventTypes, value: [push]}
        - {name: secretRef, value: {secretName: helmrun-webhooks, secretKey: github}}
    # Triggers accepts a signature made with an empty secret, which anyone can make.
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            !['', ' ', '\n', '\r\n'].exists(blank, blank.compareSecret('github', 'helmrun-webhooks'))
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            type(body.repository.clone_url) == string && type(body.repository.ssh_url) == string &&
            body.repository.clone_url.matches(r'^https?://[\w.-]{1,253}(:\d{1,5})?/[\w.~%+/-]{1,400}$') &&
            body.repository.ssh_url.matches(r'^(ssh://[\w.-]{1,64}@[\w.-]{1,253}(:\d{1,5})?/|[\w.-]{1,64}@[\w.-]{1,253}:)[\w.~%+/-]{1,400}$')
  bindings:
    - ref: github-push
  template:
    ref: helm-request
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: github-push
spec:
  params:
    - {name: urls, value: $(body.repository.clone_url) $(body.repository.ssh_url)}
