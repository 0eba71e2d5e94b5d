# The payload says only that it is time to look. The run fetches the branch's newest commit, so a replayed or late
# event can't install an old one.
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
    # Edit these: the repository, as its clone URL, and the branch.
    - ref: {name: cel}
      params:
        - name: overlays
          value:
            - {key: repo, expression: "'https://github.example.com/shop/charts.git'"}
            - {key: branch, expression: "'main'"}
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            body.repository.clone_url == extensions.repo && body.ref == 'refs/heads/' + extensions.branch &&
            body.deleted == false
  bindings:
    - ref: github-push
  template:
    ref: helm-deploy
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: github-push
spec:
  params:
    - {name: repo, value: $(extensions.repo)}
    - {name: branch, value: $(extensions.branch)}
