# A push of a tag to Harbor, in the payload format Default.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: harbor-push
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            header.canonical('Authorization').matches('^Bearer [!-~]{16,}$') &&
            header.canonical('Authorization').substring(7).compareSecret('harbor', 'helmrun-webhooks')
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            body.type == 'PUSH_ARTIFACT' && type(body.event_data.resources) == list && size(body.event_data.resources) <= 100
        - name: overlays
          value:
            - key: pushed
              expression: >-
                body.event_data.resources.map(resource, resource.resource_url).filter(url, type(url) == string &&
                  url.matches(r'^[\w.-]{1,253}(:\d{1,5})?/[\w./-]{1,255}:[\w.-]{1,128}$')).map(url, 'oci://' + url).join(' ')
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            extensions.pushed != ''
  bindings:
    - ref: harbor-push
  template:
    ref: helm-request
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: harbor-push
spec:
  params:
    - {name: urls, value: $(extensions.pushed)}
