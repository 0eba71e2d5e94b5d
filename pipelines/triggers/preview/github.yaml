# A pull request on GitHub. Its commit is fetched from the repository that it is made to, never from the fork.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: github-pull-request
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: github}
      params:
        - {name: eventTypes, value: [pull_request]}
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
            (body.action in ['opened', 'reopened', 'synchronize'] || body.action == 'edited' && has(body.changes.base)) &&
            type(body.repository.clone_url) == string &&
            body.repository.clone_url.matches(r'^https?://[\w.-]{1,253}(:\d{1,5})?/[\w.~%+/-]{1,400}$') &&
            [body.pull_request.head.sha, body.pull_request.base.sha].all(commit,
              type(commit) == string && commit.matches('^([0-9a-f]{40}|[0-9a-f]{64})$'))
  bindings:
    - ref: github-pull-request
  template:
    ref: helm-preview
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: github-pull-request
spec:
  params:
    - {name: url, value: $(body.repository.clone_url)}
    - {name: revision, value: $(body.pull_request.head.sha)}
    - {name: base, value: $(body.pull_request.base.sha)}
