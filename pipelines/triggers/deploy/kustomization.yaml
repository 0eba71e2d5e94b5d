# An example to copy and edit: a push to GitHub starts the Task helm-deploy, with no controller. See docs/guides/webhooks.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: helmrun-deploy
resources:
  - ../listener
  - template.yaml
  - github.yaml
replacements:
  - source: {kind: Namespace}
    targets:
      - select: {name: "NAMESPACE:listener"}
        fieldPaths: [metadata.name]
        options: {delimiter: ":"}
