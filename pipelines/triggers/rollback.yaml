# A request to roll back: {"namespace": "shop", "name": "web"}, with "revision": 7 if the last good one won't do.
# Each namespace has its own token, so no token can roll back another team's release.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: rollback
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            body.all(field, field in ['namespace', 'name', 'revision']) &&
            type(body['namespace']) == string && body['namespace'].matches('^[a-z0-9][a-z0-9-]{0,62}$') &&
            type(body.name) == string && body.name.matches('^[a-z0-9][a-z0-9.-]{0,252}$') &&
            (!has(body.revision) || type(body.revision) in [string, double] &&
              string(body.revision).matches('^(previous|[1-9][0-9]{0,5})$'))
        - name: overlays
          value:
            - key: revision
              expression: >-
                has(body.revision) ? string(body.revision) : 'previous'
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            header.canonical('Authorization').matches('^Bearer [!-~]{16,}$') &&
            header.canonical('Authorization').substring(7).compareSecret(body['namespace'], 'helmrun-rollback-tokens')
  bindings:
    - ref: rollback
  template:
    ref: helm-request
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: rollback
spec:
  params:
    - {name: helmrelease, value: $(body.namespace)/$(body.name)}
    - {name: rollback, value: $(extensions.revision)}
