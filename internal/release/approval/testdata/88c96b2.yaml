apiVersion: helmrun.dev/v1alpha1
kind: ReleasePlan
metadata:
  creationTimestamp: "2026-12-31T12:39:56Z"
  generation: 3
  name: web
  namespace: default
  ownerReferences:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: web
    uid: a44921be-5883-4766-9c7f-60fa465bcffc
  resourceVersion: "233"
  uid: 20e6f297-da4e-4f8e-aeb4-f477e4f1d4cf
spec:
  change:
    action: upgrade
    allowDelete: PersistentVolumeClaim/cache
    archiveDigest: sha256:94b6
    chart: app@1.1.0
    cluster: 5e1f
    diff: |
      ~ ConfigMap default/web
          ~ data.message
    diffDigest: sha256:c4572d753aa3c35a47b2084989a22ee6998ee314fc952012d364f9ba3f02501b
    generation: 4
    ociDigest: sha256:0c1d
    pipeline: helm-release-gated
    recreate: Job/migrate
    release: default/web
    revision: 3
    state: deployed
    summary: 0 added, 1 changed, 0 removed
    url: oci://registry.example/app
    valuesDigest: hmac-sha256:7c5b
    variant: 7f3a
    verified: signed with key release
    why: the values have changed
  needsApproval: true
  runs:
  - engine: tekton
    name: web-cffdb6a9-2
  - engine: argo
    name: by-hand
    namespace: helmrun-system
  usedBy: by-hand
status:
  by: second-approver
  decision: Approved
  history:
  - by: first-approver
    decision: Rejected
    reason: wait for the migration
    time: "2026-12-31T12:39:56Z"
  reason: it has run
  time: "2026-12-31T12:39:56Z"
