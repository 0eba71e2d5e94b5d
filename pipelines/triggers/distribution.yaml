# A push of a tag to a distribution registry. It also reports blobs and pulls, helmrun's own among them, in the same batches.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: distribution-push
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            header.canonical('Authorization').matches('^Bearer [!-~]{16,}$') &&
            header.canonical('Authorization').substring(7).compareSecret('distribution', 'helmrun-webhooks')
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            type(body.events) == list && size(body.events) <= 100
        - name: overlays
          value:
            - key: pushed
              expression: >-
                body.events.filter(event, event.action == 'push' && has(event.target.tag))
                  .map(event, event.request.host + '/' + event.target.repository + ':' + event.target.tag)
                  .filter(url, url.matches(r'^[\w.-]{1,253}(:\d{1,5})?/[\w./-]{1,255}:[\w.-]{1,128}$'))
                  .map(url, 'oci://' + url).join(' ')
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            extensions.pushed != ''
  bindings:
    - ref: distribution-push
  template:
    ref: helm-request
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: distribution-push
spec:
  params:
    - {name: urls, value: $(extensions.pushed)}
