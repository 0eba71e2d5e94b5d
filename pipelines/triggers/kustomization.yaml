# Webhooks that ask helmrun's controller to reconcile or roll back. See docs/guides/webhooks.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: helmrun-triggers
resources:
  - listener
  - requester.yaml
  - requester-policy.yaml
  - template.yaml
  - github.yaml
  - gitlab.yaml
  - ghcr.yaml
  - harbor.yaml
  - distribution.yaml
  - rollback.yaml
replacements:
  - source: {kind: Namespace}
    targets:
      - select: {name: "NAMESPACE:listener"}
        fieldPaths: [metadata.name]
        options: {delimiter: ":"}
