# A listener in a namespace of its own. Each folder that builds on it names the namespace and adds Triggers.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - listener.yaml
  - rbac.yaml
