# A push of a tag to GitHub's container registry. A webhook calls the event package, and an App registry_package.
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata:
  name: ghcr-push
  labels:
    helmrun.dev/listener: helmrun
spec:
  interceptors:
    - ref: {name: github}
      params:
        - {name: eventTypes, value: [package, registry_package]}
        - {name: secretRef, value: {secretName: helmrun-webhooks, secretKey: github}}
    # Triggers accepts a signature made with an empty secret, which anyone can make.
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            !['', ' ', '\n', '\r\n'].exists(blank, blank.compareSecret('github', 'helmrun-webhooks'))
    - ref: {name: cel}
      params:
        - name: overlays
          value:
            - key: pushed
              expression: >-
                body[header.canonical('X-GitHub-Event')].package_version.package_url
    - ref: {name: cel}
      params:
        - name: filter
          value: >-
            body.action in ['published', 'updated'] &&
            body[header.canonical('X-GitHub-Event')].package_type.lowerAscii() in ['container', 'docker'] &&
            type(extensions.pushed) == string &&
            extensions.pushed.matches(r'^[\w.-]{1,253}(:\d{1,5})?/[\w./-]{1,255}:[\w.-]{1,128}$')
  bindings:
    - ref: ghcr-push
  template:
    ref: helm-request
---
apiVersion: triggers.tekton.dev/v1beta1
kind: TriggerBinding
metadata:
  name: ghcr-push
spec:
  params:
    - {name: urls, value: "oci://$(extensions.pushed)"}
