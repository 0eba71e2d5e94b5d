apiVersion: helmrun.dev/v1alpha1
kind: ReleasePlan
metadata:
  creationTimestamp: "2026-12-31T06:50:40Z"
  generation: 1
  name: web
  namespace: shop
  ownerReferences:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: web
    uid: a44921be-5883-4766-9c7f-60fa465bcffc
  resourceVersion: "328"
  uid: 8e793d01-b69e-46be-8248-f53d58edeed5
spec:
  change:
    action: upgrade
    archiveDigest: sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
    chart: app@1.0.0
    diff: |
      ~ ConfigMap shop/web
          ~ data.message
    generation: 2
    release: shop/web
    revision: 1
    state: deployed
    summary: 0 added, 1 changed, 0 removed
    url: http://127.0.0.1:36833/app-1.0.0.tgz
    valuesDigest: hmac-sha256:7c5b07c9569c2746d35986ad7a918e360992542916183d31b72dadbcf7496cf0
    why: the values have changed
  needsApproval: true
  runs:
  - engine: tekton
    name: web-cffdb6a9-2
