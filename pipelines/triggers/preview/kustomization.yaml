# Pull requests start the Pipeline helm-preview. See docs/guides/webhooks.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: helmrun-preview
resources:
  - ../listener
  - confinement.yaml
  - template.yaml
  - github.yaml
  - gitlab.yaml
replacements:
  - source: {kind: Namespace}
    targets:
      - select: {name: "NAMESPACE:listener"}
        fieldPaths: [metadata.name]
        options: {delimiter: ":"}
