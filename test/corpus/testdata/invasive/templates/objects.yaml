apiVersion: corpus.helmrun.dev/v1
kind: Gadget
metadata:
  name: first
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: invasive
webhooks:
  - name: pods.corpus.helmrun.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: {{ .Release.Namespace }}, name: absent}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.absent.helmrun.dev
spec:
  group: absent.helmrun.dev
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: {{ .Release.Namespace }}, name: absent}
