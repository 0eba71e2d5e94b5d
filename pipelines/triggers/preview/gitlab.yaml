# A merge request on GitLab. Its commit is fetched from the project that it is made to, never from the fork.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: gitlab-merge-request
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: gitlab}
      params:
        - {name: eventTypes, value: [Merge Request Hook]}
        - {name: secretRef, value: {secretName: helmrun-webhooks, secretKey: gitlab}}
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            [body.object_attributes].all(request,
              (request.action in ['open', 'reopen'] || request.action == 'update' && has(request.oldrev)) &&
              type(request.target.git_http_url) == string &&
              request.target.git_http_url.matches(r'^https?://[\w.-]{1,253}(:\d{1,5})?/[\w.~%+/-]{1,400}$') &&
              type(request.last_commit.id) == string && request.last_commit.id.matches('^([0-9a-f]{40}|[0-9a-f]{64})$') &&
              type(request.target_branch) == string && request.target_branch.matches(r'^\w[\w./+-]{0,254}$'))
  bindings:
    - ref: gitlab-merge-request
  template:
    ref: helm-preview
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: gitlab-merge-request
spec:
  params:
    - {name: url, value: $(body.object_attributes.target.git_http_url)}
    - {name: revision, value: $(body.object_attributes.last_commit.id)}
    - {name: base, value: $(body.object_attributes.target_branch)}
