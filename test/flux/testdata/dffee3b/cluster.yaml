apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T06:50:33Z"
  labels:
    kubernetes.io/metadata.name: kube-system
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kube-apiserver
    operation: Update
    time: "2026-12-31T06:50:33Z"
  name: kube-system
  resourceVersion: "4"
  uid: 17179d2f-4eb1-4f45-b6d7-ffe812a03f0a
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T06:50:36Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "233"
  uid: 61ebeef3-ac78-4bf2-8223-aafdd97bcd0f
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: held
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T06:50:38Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: held
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:message: {}
        f:version: {}
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:helm.toolkit.fluxcd.io/name: {}
          f:helm.toolkit.fluxcd.io/namespace: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:39Z"
  name: held
  namespace: shop
  resourceVersion: "288"
  uid: 35d29e7c-8f31-4cb5-bc97-b948da32e325
---
apiVersion: v1
data:
  policy.yaml: |
    {}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T06:50:36Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:policy.yaml: {}
    manager: test
    operation: Apply
    time: "2026-12-31T06:50:36Z"
  name: helmrun-policy
  namespace: shop
  resourceVersion: "235"
  uid: 907e716f-e854-43b6-9f30-f28a052b77e1
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: plain
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T06:50:38Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: plain
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:message: {}
        f:version: {}
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:helm.toolkit.fluxcd.io/name: {}
          f:helm.toolkit.fluxcd.io/namespace: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:38Z"
  name: plain
  namespace: shop
  resourceVersion: "243"
  uid: c0563bdd-5d3f-4fb1-a6b7-e8784f528a03
---
apiVersion: v1
data:
  values.yaml: 'replicas: 2'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T06:50:36Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values.yaml: {}
    manager: test
    operation: Apply
    time: "2026-12-31T06:50:36Z"
  name: settings
  namespace: shop
  resourceVersion: "236"
  uid: 8a7b9d7d-004e-48ab-bb88-467b69be073a
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T06:50:40Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: web
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:message: {}
        f:version: {}
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:helm.toolkit.fluxcd.io/name: {}
          f:helm.toolkit.fluxcd.io/namespace: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:40Z"
  name: web
  namespace: shop
  resourceVersion: "313"
  uid: f97d1914-43cd-41d4-b6a7-0127a27b281a
---
apiVersion: v1
data:
  values.yaml: cGFzc3dvcmQ6IGV4YW1wbGUtb25l
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:38Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:stringData:
        f:values.yaml: {}
    manager: test
    operation: Apply
    time: "2026-12-31T06:50:38Z"
  name: held-login
  namespace: shop
  resourceVersion: "252"
  uid: ff876504-1cdf-4aba-84ae-0efbc6e87069
type: Opaque
---
apiVersion: v1
data:
  values.yaml: cGFzc3dvcmQ6IGV4YW1wbGUtb25l
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:36Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:stringData:
        f:values.yaml: {}
    manager: test
    operation: Apply
    time: "2026-12-31T06:50:36Z"
  name: plain-login
  namespace: shop
  resourceVersion: "237"
  uid: 2b9994d6-67d8-4286-9f0c-9eef269259f6
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVVczUGlOaFRIdjRybjlOVVFiSnF3ZUtZUGdaYkxaa01hTnJHeFM2Y2pKR0ZyT1paVVN5YmdIYjU3UjA2ZzIrbHR0aTk5cy80K3Q1LzFQLzRNa3BRY0lpZzRNdkJCeUsyQzZETnNSV1hzTDR4clZFZk9JSUt3Rjk1MGdyRFRENTU2TjlGMUwrcS82dzU3MTRQQjhOdWJRUVkrSVBuS0JNYVIyemEwUFJoYUNXMkZraERCWEJwTEVEMnFTdTJDd0FkamlhME5SR0JxelN2REdXZHc4b0VXcExKdTRKSmJ3b2dsN3ZrTmlXZ05QdXg1WlY2ckJ0MWV0d2MrRUMzaWk3Z1BYUmxVZEFlUnJCRjlzTHpVU0N3M0VQMTBxWFVScnlnU1VYYVBwRVEzZHRzUjB0Vkl4MlY4cENIdU41OVV6ajc5Y0VkQ3JMUHZWZjQ4YmZXR1RlT2FUYkw5WmhiYjdIbGgwZ1R0dUF5UVRTZTdkTFVzSG5LVno2Zlh4U1o1dnBuUDdHQSt2djZZSlFkTVZ3djhzR3YxZkx2cTNkSCtDTk5HM2MzSG95SU5GMGo3aThVbVhDSnRWSjRFN3pGTmxpdGFZaTk3SHRacEdMT3h1TTFwR1RlYmZueE13N2g1RUtNQkxlTURTK0tHemU1ZHI0Wk5oOGMwWWZnZ2JnL0xFSWZiUi9VZG5QeS9vbGR5Sy9LUzZLLzRBby9oc001S2xFL0o1T1cvRUdmVFNTOTlhb25EYlBXK0ljbXdkaFQ4ZUZzL2hrVkI1V045NlMxRzcrYXpTYkRwTDNFK0M0YU9mcFBFRFEwbk1udFNPZStiL0FObXhXWVdJejFlMjJ5MWFCejVmUGFTMDFXOFo5UFhubkQ2MlljOXdkclp3TG5MR0pLLzdRa3FaeGxEQzE2U3MybTJBbDJrT3poWHRsL3BqNG50Um9FUG1oanpvaXJuZTM0Z3p0OGRKWjNESzY1UlVHSWdDazgrbEVTS0xUY1dJdWgwT212NWpmZFIxUlhsa1VlMHZ2cTdDMW5MMzgwZGVmdGdMZDM5Ukd2cGVXK1RSRjQ3aUZQMjU3aDJNZFp5SnlTTHZIRmI4SjdvdFR6dlZKdVBaTVBSdEkrZVYzQXN1MVlwM0FuYjNXSjlvS3dyMUpXelMrUmVzbjhOTTVvNEdGTW83V0svelB4bjNzdjYvWm4xRmVCSEp4bkxwWTBWMWlVZnU0ei9EY1pvVHRzK2hGSnV6TDFpL0xWdngxdHl3cEpLV1A0Z0tYZFN4VTNMZkI2czRyL1czTmp6MGZPTVZWVjdoOEZVck9XWFA3ZkFoOHNnN2lkWktBMm4zd0lBQVAvL3BtVlJ3dDBGQUFBPQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:38Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798699838720"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 17179d2f-4eb1-4f45-b6d7-ffe812a03f0a
    helmrun.dev/name: held
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 8cf90f9e-2cad-409d-ad73-7324ff3462db
    helmrun.dev/values: 1dcf77ced57b977d9a91fced172dc0d9
    modifiedAt: "1798699838"
    name: held
    owner: helm
    status: superseded
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:labels:
          .: {}
          f:helmrun.dev/action: {}
          f:helmrun.dev/began: {}
          f:helmrun.dev/chart: {}
          f:helmrun.dev/chart-name: {}
          f:helmrun.dev/cluster: {}
          f:helmrun.dev/name: {}
          f:helmrun.dev/namespace: {}
          f:helmrun.dev/revision: {}
          f:helmrun.dev/secret-values: {}
          f:helmrun.dev/target-namespace: {}
          f:helmrun.dev/uid: {}
          f:helmrun.dev/values: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:39Z"
  name: sh.helm.release.v1.held.v1
  namespace: shop
  resourceVersion: "277"
  uid: d47aff7d-a749-4b36-a865-4520ee900b51
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVVczUGlOaHZIdjRybmVXOE53ZUlsTEo3cFJhRGxzTm1RaGcwMmR1bDBaRW5ZV21SSnRXUUMzdUc3ZCtRRW1wa2VkdHFiM2xsL1A2ZWY5WC84RlNRdUdZUlFNRUhCQnk1M0NzS3ZzT09Wc2I5UXBvVTZNUW9ob0I2NjdRU28wdytlZTdmaG9CZjJQM1JIdmNGd09Qci83VEFGSHdUK1ZzS28ydytHdy80QURaQkxvRXd3MjRhMkIwTXFyaTFYRWtKWTY3ekNsSGxFbGRvRmdRL0dZbHNiQ01IVW1sV0dVVWJoN0FNcGNHWGR3Q1d6bUdLTDNmTWJFdFlhZkRpd3lyeFdEYnBCdHdjK1lNMmpxM2hBcm94UVpBK2hySVh3d2JKU0MyeVpnZkNuYTYycmVFTUU1bVgzaEV2aHhtNDdRcklaNjZpTVRnU0pRL1pGNWZUTEQvY1lpVHI5WHVYcldhczNkQmJWZEpvZXNubGswL1hTSkxHd2t6SVFkRGJkSjV0VjhaaXJmREViRkZtOHZsM003WEF4R1h4TzQ2TklOa3Z4YWQvcStXN1R1eWY5c1VnYWRiK1lqSXNFTFFYcEw1Y1pXZ25TcUR3T1Bvb2tYbTFJS1hycGVsUW5LS0lUZnBlVE1tcXlmblJLVU5RODh2R1FsTkdSeGxGRDV3K3VWME5ubzFNU1UvSEk3NDRySkVhN0ovVWRuUDAvbzFkeXgvTVM2My93Qlo3UXFFNUxJWi9qNmN1L0lVNW4wMTd5M0JLamRQT3h3ZkdvZGhUc2RGYy9vYUlnOHFtKzl1YmpENHY1Tk1qNks3R1lCeU5IbjhWUlE5QlVwczhxWjMyVGZ4SnBrYzBqUVU0RG0yNldqU05mekY5eXNva09kUGJhRTg0LyszREFvblkyY080eUJ1ZHZleUtVczR3aEJTdnh4VFE3TGx5a096aFh0bC9KSlZLVzFUbUV0cXFaLzY1S3UxN2dnOGJHdktqS0xRRTdZbWYyanBMTzdoWFRnaE5zSUVSbkgwb3MrWTRaQ3lGME9wMnQvSi8zV2RVVllhR0h0Yjc1cTl2Wnl0K2RIbnFIWUN2ZFpZVmI2WGx2azRSZU80aFREcGU0ZGt1MmNzOGxEYjFKVy9BQjY2MjhMRmliTDNER2hHa2ZQYTlnb3V4YXBjU2UyKzVPMUVkQ3UxemRPTytFN2lYOVpwalIyTUdZUW1rWCt6N3o3M212dS9oSDFsZUFINTFrTEpNMlVxSXUyY1JsL0djd1JqUFM5c0dFTUdNZUZHV3ZmVHZlaW1FYVY5eXlSMG1Za3lwbVd1YkxZQlg3dFdiR1hvNmVaNnlxMmpzTVpud3IzLy9wa0EvWFFkd2ZzMUFhenI4RkFBRC8vOWFwbWR2cUJRQUE=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:39Z"
  labels:
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798699839137"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 17179d2f-4eb1-4f45-b6d7-ffe812a03f0a
    helmrun.dev/name: held
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 8cf90f9e-2cad-409d-ad73-7324ff3462db
    helmrun.dev/values: e226ad4dafea220035915433cd3f21c8
    modifiedAt: "1798699839"
    name: held
    owner: helm
    status: superseded
    version: "2"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:labels:
          .: {}
          f:helmrun.dev/action: {}
          f:helmrun.dev/began: {}
          f:helmrun.dev/chart: {}
          f:helmrun.dev/chart-name: {}
          f:helmrun.dev/cluster: {}
          f:helmrun.dev/name: {}
          f:helmrun.dev/namespace: {}
          f:helmrun.dev/revision: {}
          f:helmrun.dev/secret-values: {}
          f:helmrun.dev/target-namespace: {}
          f:helmrun.dev/uid: {}
          f:helmrun.dev/values: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:39Z"
  name: sh.helm.release.v1.held.v2
  namespace: shop
  resourceVersion: "289"
  uid: bff02b84-17e8-48f1-bfbd-0e981b206eca
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVhYT2pOaFQ5Szh6dEsvWUNycDJZbVQ0a2J2MngyVGlOTndGRDNla0lTUWF0THhKRndySFo4WC92aU1UdWR2cXgwNzcwVFRyY2ozTjB6K1V6U0ZKeUNLSGd5TUFGSWJjS3dzK3dGYlUydnpCZW9UcHlCaUVFWGpEcStVRnY0RDk1bzNEb2hZUHIvdGdiWGwyTnZ4MWRwZUFDa3E4bGpQdWpZZUJkandhamtVMWdITG5wUXJ1THByV29qRkFTUWxncHhJelFuV09VNDRNTDJoRFRhQWpoVXYva0FpMUliU3pYa2h2Q2lDSDIvS2FHVkJXNHNPZTFmaTNvOTcyK0J5NlFTa1FYY0IvWU1xam9Ea0xaSUxwZ2VGa2hNVnhEK05PbDFnVjhSNUdJc244a0pWckdYVWRJMXJkVlZFWkhHdUErKzZSeTl1bUhPeEpnazM2djh1ZFpoN2RzRmpWc211NnplV1RTNTZWT1lqU1Qwa2MybSs2UzlhcDR5RlcrbUEyTExINGVMZWJtYWpFWmZrempBeWJySlg3WWRYaStYWHQzZEhDTFNhdnVGcFBiSWdtV1NBZkxaUmFza0xZcWovMzNtTVNyTlMzUlM1L0hUUkpFYkNKdWNscEdiVGFJamtrUXRRL2k5b3FXMFlIRlVjdm05N1pYeTJiall4SXpmQkEzaDFXQTQrMmorZzVPN2wrcFYzSXI4cEpVLytJRkhvTnhrNVlvbitMcHkzOVJuTTZtWHZMVUtRN1M5ZnVXeE9QR3F1REhtK1l4S0FvcUg1dExiM0Y3dlpoUC9XeXd3c1hjSDF2MVdSeTFOSmpLOUVubGZLRHpENWdXMlR4Q2VoeWFkTDFzcmZMRi9DV242MmpQWnE4OTRmU3pDM3VDamJXQmRaZldKSDliRVZUV01wb1d2Q1JuMDJ3RjJraDdzYTdzWHVtUGlkMHlnUXNWMGZwRjFkYnkvRURLQ25sUFNRNHUxTHhDUVltR01EaTVVQklwdGx3YkNLSFg2MjNrTjg1SDFkU1VodzZwcW5kL041Q04vTjNjb2JQM045TE9KOXhJeDNsakVqb2RFWXZzejNIZFltemtUa2dXT3BPdTREMnBOdks4VTEwK2tveWo3bzZPVTNBcyswWXAzQW5UMzJKem9Ld3YxRHRybDlCK1pGOE4weFd4WW5TaEtodjdaZVkvNjcyczM1KzF2Z3I0MFVMYWNHa2loVTNKSnpiamZ4T2pLMDY3UG9SU3J2VzlZdnkxYjg5WmNjTGlXaGorSUNtM1VNMTFwL2xNck9hL05seWI4OVZ4dEZGMU4wTi9KamJ5eTUvYndJVUxFUWpCTW9IVGJ3RUFBUC8vK3FmWVd0Z0ZBQUE9
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:39Z"
  labels:
    helmrun.dev/action: rollback
    helmrun.dev/began: "1798699839466"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 17179d2f-4eb1-4f45-b6d7-ffe812a03f0a
    helmrun.dev/held-by: held-dc074ace-3
    helmrun.dev/hold: f87beaed29b9027e4aa945204bb4c9cb
    helmrun.dev/name: held
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "3"
    helmrun.dev/rollback-to: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 8cf90f9e-2cad-409d-ad73-7324ff3462db
    helmrun.dev/values: 1dcf77ced57b977d9a91fced172dc0d9
    modifiedAt: "1798699839"
    name: held
    owner: helm
    status: deployed
    version: "3"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:labels:
          .: {}
          f:helmrun.dev/action: {}
          f:helmrun.dev/began: {}
          f:helmrun.dev/chart: {}
          f:helmrun.dev/chart-name: {}
          f:helmrun.dev/cluster: {}
          f:helmrun.dev/held-by: {}
          f:helmrun.dev/hold: {}
          f:helmrun.dev/name: {}
          f:helmrun.dev/namespace: {}
          f:helmrun.dev/revision: {}
          f:helmrun.dev/rollback-to: {}
          f:helmrun.dev/secret-values: {}
          f:helmrun.dev/target-namespace: {}
          f:helmrun.dev/uid: {}
          f:helmrun.dev/values: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:39Z"
  name: sh.helm.release.v1.held.v3
  namespace: shop
  resourceVersion: "290"
  uid: 33a0ebac-9fc3-4f65-aa9a-b4ce285329d4
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVhYUGJOaEQ4SzV6ckt5V0xaS3hFbk9tRHBWWWZjU3pYaWsyS3JEb2RFSVJJUkVjQUpVQlpZa2IvdlFNNlVwdnAxN2d2ZVNOMjdtNTNnVDErQmtFcUJpRW9KRnlBQzF4c0pZU2ZZY3RyYlg3Tm1VSjVaRG1FNEEvOFljL3plNEgzT0JpRzE0TXdlTmNmRG9JM3crQk40S2ZnQXBKWE51UU1tZWxLdTRPbU5WZUdTd0VoTElRMkJOR2hzbEsyQ0Z6UWhwaEdRd2dYaXBNTHRDUzFzWElyWmtoT0RMSGZYeHdScGNDRlBhdjF5MHl2UCtnUHdBV2llSFFCOTc0ZGc1THVJQlFOb2d1R1ZRcUpZUnJDbnkrekx1QVZSY0tyL3BGVWFFVjNqSkNzeHlxcW9pUDFjWjk5a2tYKzZjZGI0bU9UL2lDTHAxbUh0L2tzYXZKcHVzL21rVW1mbGpxSjBVd3FEL1BaZEplc1YrVjlJWXZGN0xyTTRxZmhZbTdlTGliWEg5UDRnTWw2aVI5MkhWNXMxNE5iR293eGFlWHRZakl1RTMrSk5GZ3VNMytGdEpWRjdMM0hKRjZ0YVlXRDlHblVKSDZVVC9oTlFhdW96WUxvbVBoUmU4L0hiMmtWSGZJNGF2UDVuZVZxODlub21NUTUzdk9idzhySDBmWkJmZzhuOSsvY1M3SGxSVVhVSzI3Z3dSODFhWVhpTVo0Ky94L0g2V3c2U0I0N3gzNjZmdCtTZU5SWUYreDQweno0WlVuRlEzUGg1dU4zaS9uVXk0SVZMdWJleUxyUDRxaWwvbFNrajdKZ2dTNCtZRnBtOHdqcDhkcWs2MlZyblMvbXp3VmRSL3Q4OXNJSnAxOWMyQk5zYkF4c3VyUW1oYjJLa2lGS0d4bE5TMWFSYzJpMkhHMmxQZGhVZHJmMGRXTzNUK0NDSWxvL3k5cW1uaDJJVFhkUENwdnZtaW5rbEdnSS9aTUxGUkY4eTdTQkVIcTkza1o4NTN5VVRVMVo2QkNscnY3cFFUYmlqM0NIenQ3YkNQcys0VVk0emhjbG9kTUpzY2orWE5jdHhrYnN1TWhEWjlJTnZDTnFJODQ3MWZVanlSanE3dE54U29aVjMwaUpPMjc2VzJ3T05POXplV1hqRWpyZG4rUS82N1FpMW8wdXBiSzFYN1grdStQTEF2N1Y3WXVGbnl5a0RSTW1rdGhVYkdJN3ZxRWRyUmp0bUFpbFRPczdtYk1YNXA2ellpU1BhMjdZdmFETVFqWFRuZXV6dEpyOTFqQnR6a2ZIMFViVzNUdDZNNzRSZi83QmVTNWNsRUFJVmdxY2ZnOEFBUC8vREJqcjkrQUZBQUE9
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:38Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798699838404"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 17179d2f-4eb1-4f45-b6d7-ffe812a03f0a
    helmrun.dev/name: plain
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: ecfcbd5d-9b0b-47cc-bc81-2391093ec69d
    helmrun.dev/values: 1dcf77ced57b977d9a91fced172dc0d9
    modifiedAt: "1798699838"
    name: plain
    owner: helm
    status: deployed
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:labels:
          .: {}
          f:helmrun.dev/action: {}
          f:helmrun.dev/began: {}
          f:helmrun.dev/chart: {}
          f:helmrun.dev/chart-name: {}
          f:helmrun.dev/cluster: {}
          f:helmrun.dev/name: {}
          f:helmrun.dev/namespace: {}
          f:helmrun.dev/revision: {}
          f:helmrun.dev/secret-values: {}
          f:helmrun.dev/target-namespace: {}
          f:helmrun.dev/uid: {}
          f:helmrun.dev/values: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:38Z"
  name: sh.helm.release.v1.plain.v1
  namespace: shop
  resourceVersion: "245"
  uid: 53133662-fb7d-4736-b558-39b17a585a7a
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVhYUGJOaEQ4SzV6ckt5V1RWR1JIbk9tRHJWWWZjU3pYaWsyS3JEb2RFSUJJUkVlQUpVQjlNS1AvM2dFZHFlbjBhOUtYdkJFM2U3ZTd3QjQvZ1NRbGh4RDJQQU1YaE53b0NEL0JSdFRhL01wNGhlcklHWVFRZU1GMXp3OTZBLy9adXc2SFh2akc2dyt2ZmY5bStQWk5DaTRnK1RvODQ4aE5oK3dPbXRhaU1rSkpDR0V1dFNHSURsVmxaVUhnZ2piRU5CcEN1RENjWEtBRnFZMFZXM0pER0RIRWZuOTJRNm9LWE5qeFdyL085UHRlM3dNWFNDV2lTM0VYMkRHbzZCWkMyU0M2WUhoWklURmNRL2p6WmRhbGVFV1JpTEovSkNWYTBSMGpKS3U3S2lxakl3MXdsMzFVT2Z2NDR6MEpzRWwvVVBuTHRLdTNiQm8xYkpMdXNsbGswcGVGVG1JMDQ5SkhOcDFzazlXeWVNeFZQcDhPaXl4K3VaN1B6TTE4UFB5UXhnZE1WZ3Q4diszcStXYmwzZFBCSFNhdHVwK1A3NG9rV0NBZExCWlpzRVRhcWp6MjMyRVNMMWUwUkM5OUdUVkpFTEd4dU0xcEdiWFpJRG9tUWRRK2lyc2JXa1lIRmtjdG16MVlycFpOUjhja1p2Z29iZy9MQUVlYkovVTluTnkvYzYva1J1UWxxYjdpQnA2Q1VaT1dLSi9qeWY3L09FNm5FeTk1N2h3SDZlcGRTK0pSWTEzdzQyM3pGQlFGbFUvTmhWdmN2WjNQSm40MldPSjg1bytzK3l5T1docE1aUHFzY2o3UStYdE1pMndXSVQwT1RicGF0TmI1ZkxiUDZTcmFzZWtySjV4K2NXRkhzTEV4c09uU211VDJLZ3FPcUd4a05DMTRTYzZoMlFpMFNIdXdxZXh1NmMrTjNUYUJDeFhSZXE5cW0zcCtJRGJkUFNWdHZtdGVvYUJFUXhpY1hDaUpGQnV1RFlUUTYvWFc4anZuZzJwcXlrT0hWTlhWUHozSVd2NFI3dERaK1d0cDN5ZGNTOGY1ckNSME9pRzJzanZqdXNWWXk2MlFMSFRHM2NBSFVxM2xlYWU2ZmlRWlI5MTlPazdCc2V3YnBYQXJUSCtEellHeXZsQlhOaTZocytmWmY2SjBSYXdYWGFqS1lyOW8vSGUzbCtYN3E5TlgrVC9aa2paY21raGhVL0t4N2ZoR1ZuVEZhY2RDS09WYVB5akdYMWw3enBJVEZ0ZkM4RWRKdVMzVlhIZU96N0pxL2x2RHRUa2ZIVWNiVlhmdjUwL0ZXbjc1WS9OZHVPaUFFS3dRT1AwZUFBRC8vMmZJWldUVUJRQUE=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:40Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798699840389"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 17179d2f-4eb1-4f45-b6d7-ffe812a03f0a
    helmrun.dev/name: web
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: a44921be-5883-4766-9c7f-60fa465bcffc
    helmrun.dev/values: 1dcf77ced57b977d9a91fced172dc0d9
    modifiedAt: "1798699840"
    name: web
    owner: helm
    status: deployed
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:labels:
          .: {}
          f:helmrun.dev/action: {}
          f:helmrun.dev/began: {}
          f:helmrun.dev/chart: {}
          f:helmrun.dev/chart-name: {}
          f:helmrun.dev/cluster: {}
          f:helmrun.dev/name: {}
          f:helmrun.dev/namespace: {}
          f:helmrun.dev/revision: {}
          f:helmrun.dev/secret-values: {}
          f:helmrun.dev/target-namespace: {}
          f:helmrun.dev/uid: {}
          f:helmrun.dev/values: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:40Z"
  name: sh.helm.release.v1.web.v1
  namespace: shop
  resourceVersion: "315"
  uid: bbe9f1a1-eb5a-4d33-b06c-ac03ea6404cb
type: helm.sh/release.v1
---
apiVersion: v1
data:
  values.yaml: cGFzc3dvcmQ6IGV4YW1wbGUtb25l
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T06:50:39Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:stringData:
        f:values.yaml: {}
    manager: test
    operation: Apply
    time: "2026-12-31T06:50:39Z"
  name: web-login
  namespace: shop
  resourceVersion: "299"
  uid: 3bfb65db-7e37-4f27-a2d1-64395b4f99b7
type: Opaque
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: held
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T06:50:38Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: held
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:helm.toolkit.fluxcd.io/name: {}
          f:helm.toolkit.fluxcd.io/namespace: {}
      f:spec:
        f:accessModes: {}
        f:resources:
          f:requests:
            .: {}
            f:storage: {}
        f:volumeMode: {}
        f:volumeName: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:39Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: helmrun
    operation: Update
    subresource: status
    time: "2026-12-31T06:50:39Z"
  name: held
  namespace: shop
  resourceVersion: "268"
  uid: 0d97529c-89cd-4757-bd71-ddd8ccfae0d2
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: held
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: plain
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T06:50:38Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: plain
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:helm.toolkit.fluxcd.io/name: {}
          f:helm.toolkit.fluxcd.io/namespace: {}
      f:spec:
        f:accessModes: {}
        f:resources:
          f:requests:
            .: {}
            f:storage: {}
        f:volumeMode: {}
        f:volumeName: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:38Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: helmrun
    operation: Update
    subresource: status
    time: "2026-12-31T06:50:38Z"
  name: plain
  namespace: shop
  resourceVersion: "251"
  uid: f6e83fbc-48af-48d1-8079-615347c0dd47
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: plain
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T06:50:40Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: web
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:helm.toolkit.fluxcd.io/name: {}
          f:helm.toolkit.fluxcd.io/namespace: {}
      f:spec:
        f:accessModes: {}
        f:resources:
          f:requests:
            .: {}
            f:storage: {}
        f:volumeMode: {}
        f:volumeName: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:40Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: helmrun
    operation: Update
    subresource: status
    time: "2026-12-31T06:50:40Z"
  name: web
  namespace: shop
  resourceVersion: "323"
  uid: 9c6ac6af-3f96-4d4a-a074-806b3c2da7b5
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: web
status:
  phase: Bound
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  creationTimestamp: "2026-12-31T06:50:36Z"
  generation: 1
  managedFields:
  - apiVersion: source.toolkit.fluxcd.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:interval: {}
        f:url: {}
    manager: test
    operation: Apply
    time: "2026-12-31T06:50:36Z"
  name: charts
  namespace: shop
  resourceVersion: "234"
  uid: 6a08b20a-56e2-4156-a641-8743c51b9df6
spec:
  interval: 10m
  provider: generic
  url: http://127.0.0.1:36833
status:
  observedGeneration: -1
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/engine: local
  creationTimestamp: "2026-12-31T06:50:38Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 2
  managedFields:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/engine: {}
        f:finalizers:
          .: {}
          v:"finalizers.fluxcd.io": {}
      f:spec:
        .: {}
        f:chart:
          .: {}
          f:spec:
            .: {}
            f:chart: {}
            f:reconcileStrategy: {}
            f:sourceRef:
              .: {}
              f:kind: {}
              f:name: {}
            f:version: {}
        f:install:
          .: {}
          f:disableWait: {}
        f:interval: {}
        f:rollback:
          .: {}
          f:disableWait: {}
        f:upgrade:
          .: {}
          f:disableWait: {}
        f:values:
          .: {}
          f:debug: {}
          f:message: {}
        f:valuesFrom: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:39Z"
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
        f:history: {}
        f:inventory:
          .: {}
          f:entries: {}
        f:lastAttemptedConfigDigest: {}
        f:lastAttemptedGeneration: {}
        f:lastAttemptedReleaseAction: {}
        f:lastAttemptedReleaseActionDuration: {}
        f:lastAttemptedRevision: {}
        f:observedGeneration: {}
        f:storageNamespace: {}
    manager: helmrun
    operation: Update
    subresource: status
    time: "2026-12-31T06:50:39Z"
  name: held
  namespace: shop
  resourceVersion: "297"
  uid: 8cf90f9e-2cad-409d-ad73-7324ff3462db
spec:
  chart:
    spec:
      chart: app
      reconcileStrategy: ChartVersion
      sourceRef:
        kind: HelmRepository
        name: charts
      version: 1.1.0
  install:
    disableWait: true
  interval: 10m
  rollback:
    disableWait: true
  upgrade:
    disableWait: true
  values:
    debug: true
    message: first
  valuesFrom:
  - kind: ConfigMap
    name: settings
  - kind: Secret
    name: held-login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T06:50:39Z"
    message: Attempt 3 is run held-dc074ace-3 on engine local
    observedGeneration: 2
    reason: Succeeded
    status: "True"
    type: LastRun
  - lastTransitionTime: "2026-12-31T06:50:39Z"
    message: 'Release shop/held is held at revision 3, a rollback to revision 1 by
      run held-dc074ace-3. To lift the hold, change the chart, values or post-renderers,
      or run: helmrun resume held -n shop'
    observedGeneration: 2
    reason: Held
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T06:50:38Z"
    message: Helm upgrade succeeded for release shop/held.v2 with chart app@1.1.0
    observedGeneration: 2
    reason: UpgradeSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T06:50:39Z"
    message: 'Revision 3: 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Running
    status: "True"
    type: Healthy
  - lastTransitionTime: "2026-12-31T06:50:39Z"
    message: 'Helm rollback succeeded for release shop/held.v3 with chart app@1.0.0:
      back to revision 1'
    observedGeneration: 2
    reason: RollbackSucceeded
    status: "True"
    type: Remediated
  - lastTransitionTime: "2026-12-31T06:50:39Z"
    message: 'Release shop/held is held at revision 3, a rollback to revision 1 by
      run held-dc074ace-3. To lift the hold, change the chart, values or post-renderers,
      or run: helmrun resume held -n shop'
    observedGeneration: 2
    reason: Held
    status: "True"
    type: Stalled
  history:
  - action: rollback
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:94a766253ac3a823d568232e3a7b3b5c00e8c8633fc966a18de6742d1dd76a66
    digest: sha256:95dfbe299aa63f36964fa7dad71e80369aaa9e551f57a75bca0b30502e2d62be
    firstDeployed: "2026-12-31T06:50:38Z"
    lastDeployed: "2026-12-31T06:50:39Z"
    name: held
    namespace: shop
    status: deployed
    version: 3
  - action: upgrade
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.1.0
    configDigest: sha256:2b8471b0dc8a06da465ab38fb1375180824369281feb3eb3cf005656b873ee98
    digest: sha256:aca3629bdbec96262591a85be4a7327f2a446a94b86714d33c5543ffb975dcb6
    firstDeployed: "2026-12-31T06:50:38Z"
    lastDeployed: "2026-12-31T06:50:39Z"
    name: held
    namespace: shop
    status: superseded
    version: 2
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:94a766253ac3a823d568232e3a7b3b5c00e8c8633fc966a18de6742d1dd76a66
    digest: sha256:3f720d1030342a10037b0e7e00413dfcc3a453a242e13ea9d311b7a5ba145201
    firstDeployed: "2026-12-31T06:50:38Z"
    lastDeployed: "2026-12-31T06:50:38Z"
    name: held
    namespace: shop
    status: superseded
    version: 1
  inventory:
    entries:
    - id: shop_held__ConfigMap
      v: v1
    - id: shop_held__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:2b8471b0dc8a06da465ab38fb1375180824369281feb3eb3cf005656b873ee98
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: upgrade
  lastAttemptedReleaseActionDuration: 57.760574ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 2
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/engine: local
  creationTimestamp: "2026-12-31T06:50:36Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  managedFields:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/engine: {}
        f:finalizers:
          .: {}
          v:"finalizers.fluxcd.io": {}
      f:spec:
        .: {}
        f:chart:
          .: {}
          f:spec:
            .: {}
            f:chart: {}
            f:reconcileStrategy: {}
            f:sourceRef:
              .: {}
              f:kind: {}
              f:name: {}
            f:version: {}
        f:install:
          .: {}
          f:disableWait: {}
        f:interval: {}
        f:rollback:
          .: {}
          f:disableWait: {}
        f:upgrade:
          .: {}
          f:disableWait: {}
        f:values:
          .: {}
          f:message: {}
        f:valuesFrom: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:38Z"
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
        f:history: {}
        f:inventory:
          .: {}
          f:entries: {}
        f:lastAttemptedConfigDigest: {}
        f:lastAttemptedGeneration: {}
        f:lastAttemptedReleaseAction: {}
        f:lastAttemptedReleaseActionDuration: {}
        f:lastAttemptedRevision: {}
        f:observedGeneration: {}
        f:storageNamespace: {}
    manager: helmrun
    operation: Update
    subresource: status
    time: "2026-12-31T06:50:38Z"
  name: plain
  namespace: shop
  resourceVersion: "259"
  uid: ecfcbd5d-9b0b-47cc-bc81-2391093ec69d
spec:
  chart:
    spec:
      chart: app
      reconcileStrategy: ChartVersion
      sourceRef:
        kind: HelmRepository
        name: charts
      version: 1.0.0
  install:
    disableWait: true
  interval: 10m
  rollback:
    disableWait: true
  upgrade:
    disableWait: true
  values:
    message: first
  valuesFrom:
  - kind: ConfigMap
    name: settings
  - kind: Secret
    name: plain-login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T06:50:38Z"
    message: Attempt 1 is run plain-09a1f8fe-1 on engine local
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: LastRun
  - lastTransitionTime: "2026-12-31T06:50:38Z"
    message: Helm install succeeded for release shop/plain.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T06:50:38Z"
    message: Helm install succeeded for release shop/plain.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T06:50:38Z"
    message: 'Revision 1: 2 of 2 objects are ready'
    observedGeneration: 1
    reason: Running
    status: "True"
    type: Healthy
  history:
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:94a766253ac3a823d568232e3a7b3b5c00e8c8633fc966a18de6742d1dd76a66
    digest: sha256:6eddf3d730ad8ca8be946351482ce5d159583b3d28658becc0d3264b4658b3f4
    firstDeployed: "2026-12-31T06:50:38Z"
    lastDeployed: "2026-12-31T06:50:38Z"
    name: plain
    namespace: shop
    status: deployed
    version: 1
  inventory:
    entries:
    - id: shop_plain__ConfigMap
      v: v1
    - id: shop_plain__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:94a766253ac3a823d568232e3a7b3b5c00e8c8633fc966a18de6742d1dd76a66
  lastAttemptedGeneration: 1
  lastAttemptedReleaseAction: install
  lastAttemptedReleaseActionDuration: 33.540553ms
  lastAttemptedRevision: 1.0.0
  observedGeneration: 1
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/pipeline: helm-release-gated
  creationTimestamp: "2026-12-31T06:50:39Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 2
  managedFields:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/pipeline: {}
        f:finalizers:
          .: {}
          v:"finalizers.fluxcd.io": {}
      f:spec:
        .: {}
        f:chart:
          .: {}
          f:spec:
            .: {}
            f:chart: {}
            f:reconcileStrategy: {}
            f:sourceRef:
              .: {}
              f:kind: {}
              f:name: {}
            f:version: {}
        f:install:
          .: {}
          f:disableWait: {}
        f:interval: {}
        f:rollback:
          .: {}
          f:disableWait: {}
        f:upgrade:
          .: {}
          f:disableWait: {}
        f:values:
          .: {}
          f:message: {}
        f:valuesFrom: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:40Z"
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
        f:history: {}
        f:inventory:
          .: {}
          f:entries: {}
        f:lastAttemptedConfigDigest: {}
        f:lastAttemptedGeneration: {}
        f:lastAttemptedReleaseAction: {}
        f:lastAttemptedReleaseActionDuration: {}
        f:lastAttemptedRevision: {}
        f:observedGeneration: {}
        f:storageNamespace: {}
    manager: helmrun
    operation: Update
    subresource: status
    time: "2026-12-31T06:50:40Z"
  name: web
  namespace: shop
  resourceVersion: "329"
  uid: a44921be-5883-4766-9c7f-60fa465bcffc
spec:
  chart:
    spec:
      chart: app
      reconcileStrategy: ChartVersion
      sourceRef:
        kind: HelmRepository
        name: charts
      version: 1.0.0
  install:
    disableWait: true
  interval: 10m
  rollback:
    disableWait: true
  upgrade:
    disableWait: true
  values:
    message: second
  valuesFrom:
  - kind: ConfigMap
    name: settings
  - kind: Secret
    name: web-login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T06:50:40Z"
    message: Attempt 2 is run web-cffdb6a9-2 on engine tekton
    observedGeneration: 2
    reason: RunningPipeline
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T06:50:40Z"
    message: 'Plan f53d58edeed5 awaits approval: upgrade with chart app@1.0.0, as
      the values have changed. To see and approve it: helmrun approve web -n shop
      --plan f53d58edeed5'
    observedGeneration: 2
    reason: AwaitingApproval
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T06:50:40Z"
    message: Helm install succeeded for release shop/web.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T06:50:40Z"
    message: 'Plan f53d58edeed5 awaits approval: upgrade with chart app@1.0.0, as
      the values have changed. To see and approve it: helmrun approve web -n shop
      --plan f53d58edeed5'
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:94a766253ac3a823d568232e3a7b3b5c00e8c8633fc966a18de6742d1dd76a66
    digest: sha256:c049d377eac5cb30b6bdfd26e8beb2587575edf958fac60528b64574be02c944
    firstDeployed: "2026-12-31T06:50:40Z"
    lastDeployed: "2026-12-31T06:50:40Z"
    name: web
    namespace: shop
    status: deployed
    version: 1
  inventory:
    entries:
    - id: shop_web__ConfigMap
      v: v1
    - id: shop_web__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:4c70fcb37beab284bba8cc3f62c5e5e09b671e0f5f12589027f72905375fba10
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: install
  lastAttemptedReleaseActionDuration: 33.441792ms
  lastAttemptedRevision: 1.0.0
  observedGeneration: 1
  storageNamespace: shop
---
apiVersion: helmrun.dev/v1alpha1
kind: ReleasePlan
metadata:
  creationTimestamp: "2026-12-31T06:50:40Z"
  generation: 1
  managedFields:
  - apiVersion: helmrun.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"a44921be-5883-4766-9c7f-60fa465bcffc"}: {}
      f:spec:
        .: {}
        f:change:
          .: {}
          f:action: {}
          f:archiveDigest: {}
          f:chart: {}
          f:diff: {}
          f:generation: {}
          f:release: {}
          f:revision: {}
          f:state: {}
          f:summary: {}
          f:url: {}
          f:valuesDigest: {}
          f:why: {}
        f:needsApproval: {}
        f:runs: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:40Z"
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
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T06:50:40Z"
  generation: 2
  labels:
    helmrun.dev/name: web
    helmrun.dev/namespace: shop
  managedFields:
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:helmrun.dev/name: {}
          f:helmrun.dev/namespace: {}
      f:spec:
        .: {}
        f:params: {}
        f:pipelineRef:
          .: {}
          f:name: {}
        f:taskRunTemplate:
          .: {}
          f:podTemplate:
            .: {}
            f:env: {}
          f:serviceAccountName: {}
        f:timeouts:
          .: {}
          f:pipeline: {}
      f:status:
        .: {}
        f:conditions: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:40Z"
  name: web-cffdb6a9-1
  namespace: shop
  resourceVersion: "320"
  uid: 54907560-2fbd-4de8-872c-ba4a8165aa73
spec:
  params:
  - name: helmrelease
    value: shop/web
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release-gated
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: web-cffdb6a9-1
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - message: ""
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T06:50:40Z"
  generation: 1
  labels:
    helmrun.dev/name: web
    helmrun.dev/namespace: shop
  managedFields:
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:helmrun.dev/name: {}
          f:helmrun.dev/namespace: {}
      f:spec:
        .: {}
        f:params: {}
        f:pipelineRef:
          .: {}
          f:name: {}
        f:taskRunTemplate:
          .: {}
          f:podTemplate:
            .: {}
            f:env: {}
          f:serviceAccountName: {}
        f:timeouts:
          .: {}
          f:pipeline: {}
      f:status: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T06:50:40Z"
  name: web-cffdb6a9-2
  namespace: shop
  resourceVersion: "326"
  uid: 628a0a66-eeca-4c8c-9f59-5c20d066372a
spec:
  params:
  - name: helmrelease
    value: shop/web
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release-gated
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: web-cffdb6a9-2
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status: {}
