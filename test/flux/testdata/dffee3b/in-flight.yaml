apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T13:52:37Z"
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
    time: "2026-12-31T13:52:37Z"
  name: kube-system
  resourceVersion: "4"
  uid: 3897ee75-d2b8-4556-aff8-50cbc01c953a
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T13:52:44Z"
  labels:
    kubernetes.io/metadata.name: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T13:52:44Z"
  name: shop
  resourceVersion: "233"
  uid: 871f9055-131e-4fd8-8cb5-1cb6764a8707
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
    meta.helm.sh/release-name: dies
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:48Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: dies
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
    time: "2026-12-31T13:52:48Z"
  name: dies
  namespace: shop
  resourceVersion: "266"
  uid: 4ad78581-7b9b-4174-b399-35b2c0d17cb8
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: finishes
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:46Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: finishes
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
    time: "2026-12-31T13:52:46Z"
  name: finishes
  namespace: shop
  resourceVersion: "244"
  uid: c0e1762f-cd50-4ca3-8084-a8bb5570c1fe
---
apiVersion: v1
data:
  policy.yaml: |
    {}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T13:52:44Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:policy.yaml: {}
    manager: test
    operation: Apply
    time: "2026-12-31T13:52:44Z"
  name: helmrun-policy
  namespace: shop
  resourceVersion: "235"
  uid: 454e157b-e7c7-45b1-8647-f0751d40eaa2
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: local
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:50Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: local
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
    time: "2026-12-31T13:52:50Z"
  name: local
  namespace: shop
  resourceVersion: "306"
  uid: aa44dea6-a957-45bf-94e8-b0bbdda94c00
---
apiVersion: v1
data:
  message: second
  version: 1.1.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: local-rollback
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:57Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: local-rollback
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
    time: "2026-12-31T13:52:58Z"
  name: local-rollback
  namespace: shop
  resourceVersion: "432"
  uid: 61108f38-e240-418a-b86d-ac0ada67e41c
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: moved
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:51Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: moved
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
    time: "2026-12-31T13:52:51Z"
  name: moved
  namespace: shop
  resourceVersion: "324"
  uid: 685f6f1f-634d-4667-8116-7f7e51b7f02c
---
apiVersion: v1
data:
  message: second
  version: 1.1.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: rollback
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:52Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: rollback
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
    time: "2026-12-31T13:52:53Z"
  name: rollback
  namespace: shop
  resourceVersion: "362"
  uid: 5544b7c5-1832-4de5-83d1-dd1ce548c990
---
apiVersion: v1
data:
  message: second
  version: 1.1.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: rollback-dies
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:54Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: rollback-dies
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
    time: "2026-12-31T13:52:56Z"
  name: rollback-dies
  namespace: shop
  resourceVersion: "398"
  uid: fee244c5-4016-4582-9101-3e93701b5e87
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:58Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: rolled-back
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
    time: "2026-12-31T13:53:06Z"
  name: rolled-back
  namespace: shop
  resourceVersion: "544"
  uid: 821d07e1-37f3-48a0-82de-2066260839e0
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: vanishes
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:49Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: vanishes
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
    time: "2026-12-31T13:52:49Z"
  name: vanishes
  namespace: shop
  resourceVersion: "285"
  uid: d7192ad9-e7ab-4de6-87f1-d43a2340dbf3
---
apiVersion: v1
data:
  values.yaml: cGFzc3dvcmQ6IGV4YW1wbGUtb25l
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:44Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values.yaml: {}
    manager: test
    operation: Apply
    time: "2026-12-31T13:52:44Z"
  name: login
  namespace: shop
  resourceVersion: "236"
  uid: 53534d26-7738-4146-974c-01000190347e
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVRYUGJOaEQ5SzV6dGxaSkZ5SW9qenZSZ3E5VkhITXUxWXBNaXEwNEhCQ0FTMFJKZ0NWQ1dtUEYvNzRDTzFIVDZOZWtsTitETjdyNTkyTGY0QklxV0FrTGdVaGp3UWFxdGh2QVRiR1Z0N0s5Y1ZLaVBna01JWkVEZTlBTFNHd2FQd1RBY2tmRHliWjljQlplWEkzSTVTc0VIcEYrWndBVUsyNFYyRjhOcVdWbXBGWVN3VU1aU1JJL3BzbkpCNElPeDFEYkdOWHFpZVBHQkZiUzJydDFTV01xcHBlNzhXUkN0S3ZCaEwycnpXalBvRC9vRDhJRldNanFEZStMS29HWTdDRldENklNVlpZWFVDZ1BoeitkYVovQ0NJWlZsLzBoTGRFMTNqSkNzYjZxb2pJNk00RDc3cUhQKzhjZGJTckJKZjlENTA2ekRXejZMR2o1Tjk5azhzdW5UMGlReDJra1pJSjlOZDhsNlZkem5PbC9NUmtVV1A3MVp6TzNWWWpMNmtNWUhUTlpMZkwvcjhIeTdIdHl5NFEwbXJiNWRURzZLaEN5UkRaZkxqS3lRdFRxUGczZVl4S3MxSzNHUVBvMmJoRVI4SXE5elZrWnROb3lPQ1luYWUzbHp4Y3Jvd09PbzVmTTd4OVh5MmZpWXhCenY1ZlZoUlhDOGZkRGZ3NHYvZCtxMTJzcThwTlZYdk1BREdUZHBpZW94bmo3L0g4WHBiRHBJSGp2RkpGMi9hMms4YnB3S2NieHVIa2hSTVBYUW5Mbmx6ZHZGZkJwa3d4VXU1c0hZcWMvaXFHVmtxdEpIbll1aHlkOWpXbVR6Q05seFpOUDFzblhLRi9Qbm5LMmpQWis5Y3NMTEx6N3NLVGJPQnM1ZHh0RGNQVVVoRUxXempHR0ZLT25KTkZ1Skx0SmRuQ3U3Vi9wellyZFA0RU5GalhuV3RYTzlPRkRuN3A1V3dsVXNxWkpiWVN5RTBPdjFOdW83NzROdWFpWkNqMWJWeFQvTllLUCs4SFBvN1lPTmNpTUpOOHJ6UHBPSFhzZnRrUDBwcnR1RmpkcEp4VU52MGhXOG85VkduZGFveTBlYUNUVGQwZk1LZ1dYZmFvMDdhZnRiYkE2TTk2VytjQTRKUGZkMy9HZVlxYWdUWXdwZHVkZ3ZNLzlkNzNuai9xcjFWY0JQRGpKV0tCdHBiRW94Y1JuZlRJeXBCT3Q0S0dQQ21Edk54U3R2ejFzSnl1TmFXbkd2bUhCUUxVeW4rZFJZTFg1cmhMR25xK2NacSt0dWhzRk1idFNYLzFuZ3c3a1JDTUYxQWkrL0J3QUEvLzk2WWswb3pnVUFBQT09
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:48Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725167812"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: dies
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: cd0665b2-41e0-4288-8dc4-66b287c92d55
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725168"
    name: dies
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
    time: "2026-12-31T13:52:48Z"
  name: sh.helm.release.v1.dies.v1
  namespace: shop
  resourceVersion: "268"
  uid: 05d2f9da-4567-486e-97f0-cdedd4f7cd42
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVTM1UGFOaERIL3hXUCttbzRMQ0FFei9UaG9PVkhMc2ZseUoyTlhUb2RXUksyd2xwU0xaa0RaKzUvNzhnRW1rN2JkTnFYdmxucjNmM3VSL3BLbjVFa0pVY2hZb0liNUNNaGR3cUZuOUZPVk1iK3dyZ0dkZUlNaFFqMzhKdE9nRHY5NENub2gwTWNEdDUyOFNnWURJWjRNRXlSajRCOHM2QWY5Z2JkMFFoakhBd0dMcDl4NExiTmJCZUdWa0pib1NRSzBZZUthMUlKbVh1MXppdkNPUEtSc2NUV0JvVkljOG1FekR1WFg2OCtvZ1dwckp1NjVKWXdZb243L3NKRnRFWStPdkRLbkhzSDNhRGJRejRpV2tUWDRBRzdOcURvSG9XeUJ2Q1I1YVVHWXJsQjRVL1hYdGZnRFFVaXl1NkpsT0NHYnhWUnNwbm9xSXhPRk1NaCs2Unk5dW5ITzRLaFRuOVErZk84alRkc0h0VnNsaDZ5UldUVDU1VkpZckRUTWdBMm4rMlR6YnA0eUZXK25BK0xMSDUrczF6WTBYSTYvSmpHUjBnMkszaS9iK1A1YnRPN28vMEpKSTI2VzA0blJZSlhRUHVyVlliWFFCdVZ4OEU3U09MMWhwYlFTNS9IZFlJak5oVzNPUzJqSnV0SHB3Ukh6WU9ZakdnWkhWa2NOV3h4NzdRYU5oK2ZrcGpCZzdnOXJqR01kNC9xZS9UcS94VzlranVSbDBUL2l4MTR4T002TFVFK3hiT1gvMEtjem1lOTVLa2x4dW5tWFVQaWNlMG8rT20yZnNSRlFlVmpmZFVXazdmTHhTekkrbXRZTG9LeG84L2lxS0Y0SnRNbmxmTyt5ZDlEV21TTENPaHBhTlBOcW5Ia3k4VkxUamZSZ2MzUG11ajFaeDhkQ05UT0JzNWR4cERjYlVYQkFaU3pqS0VGTDhuRk5Ec0JMdE10bkN2YlhmcGpvZUZVU1laOHBJa3hMNnB5OXVkSFVtcmdIU1ZiTTVkRWloMDNGb1dvMCtsczVYZmVSMVZYbEljZTBmcm03dzVoSzM4M2RPZ2RncTEwWnhKdXBlZDlVUSs5czdnTEhTNko3VzNZeXIyUUxQU21iY2Q3b3JmeWNwSGFCa0F5RHFiOTlMeUNROW0xU3NGZTJPNE82aU5sWGFGdW5FZEN6ejBpLzVobU5IRTBwbERhNVg1ZCtXM2c2NTM3TSt3WjRJTUxHY3VsalJUVUpaKzZpdjhOeG1oT1d4MUNLVGZtWGpGKzF1MTRhMDVZWEFuTEh5VGxMbFJ4MHpKZkJxdjRyelUzOXJMMFBHTlYxUjVpTUJkYitmV0xobjEwSGNRNXJGQWF2ZjRXQUFELy8wUURaTFRYQlFBQQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:04Z"
  labels:
    createdAt: "1798725184"
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725182518"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: dies
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: cd0665b2-41e0-4288-8dc4-66b287c92d55
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    name: dies
    owner: helm
    status: pending-upgrade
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: sh.helm.release.v1.dies.v2
  namespace: shop
  resourceVersion: "513"
  uid: 6030dff7-5611-42d3-8356-6657820fb946
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVhYUHFOaEQ5SzU3dHF5SFkzSkRpbVQ0RVdqNXVia2pEVFd6czB1bklrbXpyc3BaY1N5YmdPL252SFprTC9XNG5mZW1iZEdaM3p4N3RXWDBHU1VvT0FXUkNDbDF3RFM0SW1Ta0lQa01tYW0xK1lyeENkZVFNQXZBSC9xam4rYjJoOStRTmcycy9lRGZxM3d6SG80RTN1bm1YZ0F0STNwakFPSExUaFhZWFRXdFJHYUVrQkxDVTJoQkVoNnF5c2tIZ2dqYkVOQm9DdUZDOHVrQUxVaHZiYnNrTlljUVFlLzRpaWxRVnVMRG50VDdWOVBxRC9nQmNJSlVJTCtEZXQyVlEwUjBFc2tGMHdmQ3lRbUs0aHVDSFM2MExlRVdSaUxKL0pDWGFwanRHaURlVEtpekRJL1Z4bjM1U09mdjAzUjN4c1VtK1Zmbnp2TU5iTmc4Yk5rdjI2U0kweWZOS3h4R2FhZWtobTg5MjhXWmRQT1FxWDg2dml6UjZIaTBYNW1ZNXZmNllSQWVNTnl2OHNPdndQTnNNN3Vod2duR3I3cGJUU1JIN0s2VEQxU3IxMTBoYmxVZmVlNHlqOVlhV09FaWV4MDNzaDJ3cWJuTmFobTA2REkreEg3WVBZbkpEeS9EQW9yQmxpM3ZMMWJMNStCaEhEQi9FN1dIdDR6aDdWTi9BcS90WDZwWE1SRjZTNmcwdjhPaVBtNlJFK1JUTlh2Nkw0bVErRzhSUG5XSS8yYnh2U1RSdXJBcCt2RzBlL2FLZzhyRzVjSXZKMTh2RnpFdUhhMXd1dkxGVm4wWmhTLzJaVEo1VXpvYzYvNEJKa1M1Q3BNZHJrMnhXclZXK1hMemtkQlB1MmZ6RUNhOC91ckFuMkZnYldIZHBUWEw3RkFWSFZOWXltaGE4SkdmVFpBSnRwTDFZVjNhdjlQdkVicC9BaFlwby9hSnE2M3ArSU5iZFBTVzVyVmdTS1RLdURRVFE2L1cyOGl2bm8ycHF5Z09IVk5YVjM4MWdLMy8xYytEc3ZhMjBJd20yMG5HK2tBZE94MjJSL1RtdTI0V3QzQW5KQW1mYUZid24xVmFlMTZqTFI1SnkxTjNSY1FxT1pkOG9oVHRoK2hrMkI4cjZRbDFaaDFpQzAvL3hyNkc2SWxhUUxsUmxZLytZL2MrNkw1djNaODBuSWQ5YlNCc3VUYWl3S2ZuVVp2enZvblRGYWNkSEtPVmEzeXZHVC93OVo4MEppMnBoK0lPazNFSTExNTMyYzRNMS83bmgycHl2anFPTnFydVplbk94bGIvOTN6d1hMczFBQUxZYmVQMGxBQUQvLytvb3Z3cmlCUUFB
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:46Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725166295"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: finishes
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 642185f9-05f4-4669-9daf-9040f901b99b
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725166"
    name: finishes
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
    time: "2026-12-31T13:52:46Z"
  name: sh.helm.release.v1.finishes.v1
  namespace: shop
  resourceVersion: "246"
  uid: 47356b8e-80f3-4f7c-9504-a3a7008404d2
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVVhYUGlOaFNHLzRwSHZUVUV5NEVzbnVsRm9PVmpzeUViTnJHeFM2Y2pKR0ZyT1paVVN5YmduZnozanN4Q3Y5TnBiM3BuSFo5ejN2TklyL1FGU1ZKeUZLR3RrTUlVM0NBZkNibFZLUHFDdHFJeTlpZkdOYWdqWnloQ3VJY0huUUIzd3VBcENLTStqcTRIM1p0d09PZ0ZnNXZyRFBrSXlKc0ZZZFRyZDNzQnZnN2Y0YjdMWnh5NGJUUGJoYUdWMEZZb2lTTDBzZUthVkVMbVhxM3ppakNPZkdRc3NiVkJFZEpjTWlIenp2blhxNDlvUVNycnBpNjVKWXhZNHI2L3NoR3RrWS8ydkRLbjNrRTM2UGFRajRnVzhTVzR4NjROS0xwRGthd0JmR1I1cVlGWWJsRDB3NlhYSlhoRmdZaXlleVFsdU9GYlJaU3VSam91NHlQRnNOOThWam43L1AwZHdWQm4zNm44ZWRyR0d6YU5hemJKOXB0WmJMUG5oVWtUc09NeUFEYWQ3TkxWc25qSVZUNmY5b3ROOGp5WXorek5mTnovbENVSFNGY0wrTEJyNC9sMjFidWo0UWpTUnQzTng2TWl4UXVnNFdLeHdVdWdqY3FUNEQya3lYSkZTK2hsejhNNnhURWJpOXVjbG5HekNlTmppdVBtUVl4dWFCa2ZXQkkzYkhidnRCbzJIUjdUaE1HRHVEMHNNUXkzaitwYjlPci9GYjJTVzVHWFJQK0xIWGpFd3pvclFUNGxrNWYvUXB4Tko3MzBxU1hHMmVwOVE1Smg3U2o0OGJaK3hFVkI1V045MFJhamQvUFpKTmlFUzVqUGdxR2ozeVJ4US9GRVprOHE1NkhKUDBCV2JHWXgwR1BmWnF0RjQ4am5zNWVjcnVJOW01NDAwZXVQUHRvVHFKME5uTHVNSWJuYmlvSURLR2NaUXd0ZWtyTnB0Z0pjcGxzNFY3YTc5UHRDdzZtU0RQbElFMk5lVk9Yc3p3K2sxTUE3U3JabUxva1VXMjRzaWxDbjAxbkxiN3hQcXE0b2p6eWk5ZFhmSGNKYS9tcm95TnNIYStuT0pGcEx6L3VxSG5rbmNSZmFueFBiMjdDV095Rlo1STNianZkRXIrWDVJclVOZ0d3NG1QYlQ4d29PWmRjcUJUdGh1MXVvRDVSMWhicHlIb204ODBQeWo2bEdFMGRrQ3FWZDdoK3Izd2EvM0wwL1E1OUFQcnFRc1Z6YVdFRmQ4ckdyK04raGpPYTAxU09VY21QdUZlTW4vWTYzNUlRbGxiRDhRVkx1UWhVM0xmdDV3SXIvWEhOanowdlBNMVpWN2FFR1U3R1d2MzNoc0k4dXd6akhGVXFqMTE4Q0FBRC8vekFqNzA3ckJRQUE=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
    createdAt: "1798725185"
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725182294"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: finishes
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 642185f9-05f4-4669-9daf-9040f901b99b
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    name: finishes
    owner: helm
    status: pending-upgrade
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:05Z"
  name: sh.helm.release.v1.finishes.v2
  namespace: shop
  resourceVersion: "515"
  uid: b72c39b0-f70d-46d2-9eb0-759cfa3f032d
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VVRYUGJOaEQ5SzV6dGxWSkVxTElyenZSZ3FkVkhITXUxWXBNaXEwNEhCQ0NTMFJKQUNWQ1dtUEYvNzRDTzFHYWF0cE9lZWdQZTdPN2J0M2lManlCcEpTQUVWSXhpcjFhSUdXVjc4S0dVT3dYaFI5aVZ0YkcvY3FGUm5RU0hFTWlBWFBVQzBoc0dqOEV3SEpGd2ROMG5nOEhWaUFUZmtoUjhRUHFWQ1Z5Z3NGMW9kekdzTHJVdGxZUVFsdEpZaXVneFZXa1hCRDRZUzIxaklBVFRhRkVid1FXSEZ4OVlRV3ZyR3E2RXBaeGE2czZmeEZHdHdZZURxTTFyMWFBLzZBL0FCNnJMNkFJZWlDdURpdTBobEEyaUQxWlVHcWtWQnNLZkw3VXU0QnVHdEt6NkoxcWhhN3RqaEdRejBWRVZuUmpCUS9aQjVmekRqN2VVWUpQK29QS25lWWUzZkI0MWZKWWVza1ZrMDZlVlNXSzAweXBBUHAvdGs4MjZ1TTlWdnB5UGlpeCt1bG91N1BWeU9ucWZ4a2RNTml0OHQrL3dmTGNaM0xMaEJKTlczUzZua3lJaEsyVEQxU29qYTJTdHl1UGdMU2J4ZXNNcUhLUlA0eVloRVorV056bXJvalliUnFlRVJPMTlPYmxtVlhUa2NkVHl4WjNqYXZsOGZFcGlqdmZselhGTmNMeDdVTi9EaS84bDlVcnV5cnlpK2lzbThFREdUVnFoZkl4bnovOUZjVHFmRFpMSFRqRkpOMjliR284YnAwS2NicG9IVWhSTVBqUVg3bkx5M1hJeEM3TGhHcGVMWU96VVozSFVNaktUNmFQS3hkRGs3ekF0c2tXRTdEU3k2V2JWT3VYTHhYUE9OdEdCejE4NTRlVVhIdzRVRzJjRDV5NWphTzVHVVFoRTVTeGpXQ0VxZWpiTnJrUVg2UzdPbGQyVVBrL3NOZ3A4ME5TWVoxVTczNHNqZGY3dUtTbGN4WXJLY2llTWhSQjZ2ZDVXZnVPOVYwM05ST2hScmQvODNSdHM1UjkrRHIxRHNKWHVTY0t0OUx4UDVLSFhjVHZrY0k3cmRtRXI5Nlhrb1RmdEN0NVJ2WlhuTmVyeWtXWUNUWGYwdkVKZzFiZEs0YjYwL1IwMlI4YjdwWHJqSEJKNm4vOGovNXBnTkhXeVRLRzBpLzF5algrZXdXVUwvNnIvVmRSUERqSldTQnNwYkNveGRSbi9LNEZHQzlaeFU4YUVNWGVLaTlkZWV0NWFVQjdYcFJYM2tna0gxY0owY3pnM1c0dmZHbUhzK2VwNXhxcTZlK3RnWG03bG4vKzl3SWRMUys3L0xKU0dsOThEQUFELy82c2xWZU1DQmdBQQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:57Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725176981"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: local-rollback
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d313697e-99ce-45e3-b76a-7c9507dafe62
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725177"
    name: local-rollback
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
    time: "2026-12-31T13:52:58Z"
  name: sh.helm.release.v1.local-rollback.v1
  namespace: shop
  resourceVersion: "433"
  uid: bf161c45-fb52-4bd2-a130-12599e4a4c6c
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VVhYUGlOaFQ5S3g3MTFSQXNTaEk4MDRkQXk4ZG1ReG8yMk5pbDA1RWxZV3U1bGxSTEp1Q2QvUGVPekVLNzAyMHo3ZE8rV1dmdVBlZWVxeU4vUXBLVUhJVUlGQ1hRcVJSQVJ1Z08rVWpJclVMaEo3UVZsYkcvTWE1QkhUbERJY0k5Zk4wSmNLY2ZQQWY5Y0lERHdVMFg5M3JYQXh4OGoxUGtJeUJ2TmR4MmU3MytkWEJ6Tzd4MURZd0R0MjFwZXpDMEV0b0tKVkdJVmpxdkNPTWVWYVYyUmNoSHhoSmJHeFNpaThTcmoyaEJLdXZHTGJrbGpGaml2ajliSTFvakgrMTVaVTZjUVRmbzlwQ1BpQmJSQmR4alJ3T0s3bEFvYXdBZldWNXFJSlliRlA1eTRicUFWeFNJS0x0SFVvSWJ1bFZFeVhxa296STZVZ3o3N0tQSzJjZWY3Z21HT3YxUjVhdHBpemRzR3RWc2t1NnpXV1RUMWNJa01kaHhHUUNiVG5iSmVsazg1aXFmVHdkRkZxK3U1ek43TXg4UFBxVHhBWkwxQXQ3dldqemZybnYzdEQrQ3BGSDM4L0dvU1BBQ2FIK3h5UEFTYUtQeU9IZ0hTYnhjMHhKNjZXcFlKemhpWTNHWDB6SnFzbjUwVEhEVVBJclJEUzJqQTR1amhzMGVuRmJEcHNOakVqTjRGSGVISlliaDlrbjlnRjc5cjdsWGNpdnlrdWovc0lFblBLelRFdVJ6UEhuNVA0N1Q2YVNYUExlT2NicCsxNUI0V0RzWC9IaFhQK0dpb1BLcHZtaUwwZTE4TmdteS9oTG1zMkRvM0dkeDFGQThrZW16eW5uZjVPOGhMYkpaQlBRNHNPbDYwVGpuODlsTFR0ZlJuazFQbXVqMVZ4L3RDZFF1Qmk1ZHhwRGNyYUxnQU1wRnh0Q0NsK1FjbXEwQVYra09McFh0bHI1c05Kd3F5WkNQTkRIbVJWVXU5dnhBWEx3N1NuSkhXUklwdHR4WUZLSk9wN09SMzNrZlZGMVJIbnBFNjZ0L3VvU04vRFBRb2JjUE50TGRTYmlSbnZkWlBmUk80Zzdhbnd2YjE3Q1JPeUZaNkkxYnhnZWlOL0w4a0ZvQ0lCa0gwMzU2WHNHaDdGcWxZQ2RzZHd2MWdiS3VVRmN1STZIMzVYL2t6UWFqaWZObENxVmQ3ZGM1L24wSmwzZjQ5d1djVFAzc0lHTzV0SkdDdXVSajEvRk5HVFNhMDFhYlVNcU5lVkNNbjJicGVFdE9XRndKeXg4bDVRNnF1R24zY0I2MjRyL1gzTmp6MGZPTVZWVjcyY0ZVYk9SZi8zellSNWVSWEJJTHBkSHJId0VBQVAvL055WmFPZ0lHQUFBPQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:58Z"
  labels:
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725177831"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: local-rollback
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d313697e-99ce-45e3-b76a-7c9507dafe62
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    modifiedAt: "1798725178"
    name: local-rollback
    owner: helm
    status: deployed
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
    time: "2026-12-31T13:52:58Z"
  name: sh.helm.release.v1.local-rollback.v2
  namespace: shop
  resourceVersion: "434"
  uid: ce447a93-8170-4e0d-80eb-c316144232d0
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VVRXL2pOaEQ5S3dKN2xSMkpxcE5LUUEreFczOXNOazdqVFNSTGRWRlFKQzF4UFNKVmtYSnNMZkxmQ3lxeHQ0dHVVN1NudlpHRG1YbnZEZC93RTVLazRpaENvQ2lCUWFNQWNrSjN5RVZDYmhXS1BxR3RhTFQ1bmZFYTFKRXpGQ0hzNGN1Qmp3ZUIvK0FIMFFoSG82c2g5cnpMRWZhL3h4bHlFWkEzQzRMSXV4emkwUGRDSElRalc4QTRjTk9uOWhkTkcxRWJvU1NLME9xVmtHT1U0eU1YYVVOTXExR0VhaTZaa01WbnhzOHVvaVZwak9WY2NVTVlNY1NlWC9XUnVrWXUydk5HdnpUMmg5N1FReTRpdFlqUHdUMjJiVURSSFlwa0MrQWl3NnNhaU9FYVJiK2VlNTJERnhTSXFJWkhVb0ZsM2lPaWREMnU0eW8rVWd6Ny9LTXEyTWVmYndpR052dEpGWSt6UHQ2eFdkeXlhYmJQNTdISkhwYzZUY0JNS2gvWWJMcEwxNnZ5cmxERllqWXE4K1R4Y2pFM1Y0dko2RU9XSENCZEwrSDlybzhYMjdWM1E0TXhwSjI2V1V6R1pZcVhRSVBsTXNjcm9KMHFFdjhkcE1scVRTdndzc2V3VFhITUp1SzZvRlhjNVVGOFRISGMzWW54RmEzaUEwdmlqczF2TFZiSFp1RXhUUmpjaWV2RENrTzR2VmMvb21mM2ErcVYzSXFpSXZWL21NQTlEdHVzQXZtUVRKLytqK0pzTnZYU2gxNHh6dGJ2T3BLRXJWWEJqOWZ0UFM1TEt1L2JNN1lZLzdDWVQvMDhXTUZpN29kV2ZaN0VIY1ZUbVQyb2dnZTZlQTlabWM5am9NZVJ5ZGJMemlwZnpKOEt1bzczYlBhQ2laNS9jOUdlUUd0dFlOMmxOU25zS0VvT29LeGxOQzE1UlU2bTJRcXdtZlppWGRsUDZjdkNmcW1RaTJxaTlaTnFyUFg1Z1ZRMThJR1MzSGFzaUJSYnJnMkswR0F3Mk1qdm5BK3FiU2lQSEZMWEYvLzBCaHY1MmMrUnMvYzMwajVKdEpHTzh3b2VPVDIyamV4UGVmMHViT1JPU0JZNWs3N2hMYWszOHJSR2ZUMlFuSVB1ajQ1VGNxaUdSaW5ZQ1RQY1FudWdiQ2pVaFhWSTVIejVsZnhyZ2E2SmxhVkxWZHZjci9kNGV3Ym5MZnk3L2hkUnY5aVFObHlhV0VGYjhZbXQrS1lFNnByVEhwdFF5clcrVll5L2NCazRLMDVZMGdqRDd5VGxOdFJ3M2MvaFJMYmhmN1JjbTlQVmNiUlJUZi9XL2t4czVGLy92Y0JGWjBvb1FwWVRldjR6QUFELy8veUhVZVVGQmdBQQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:06Z"
  labels:
    createdAt: "1798725186"
    helmrun.dev/action: rollback
    helmrun.dev/began: "1798725185563"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/held-by: local-rollback-a1f3be16-3
    helmrun.dev/hold: e94ea39aff803c272cdd188e66c37658
    helmrun.dev/name: local-rollback
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "3"
    helmrun.dev/rollback-to: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d313697e-99ce-45e3-b76a-7c9507dafe62
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    name: local-rollback
    owner: helm
    status: pending-rollback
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:06Z"
  name: sh.helm.release.v1.local-rollback.v3
  namespace: shop
  resourceVersion: "540"
  uid: 9f3f1505-17b8-47d9-98ce-639912b700fa
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVRYUGJOaEQ5SzV6dGxaSkZxb29qenZSZ3E5VkhITXUxWXBNaXEwNEhCQ0FTMFFKZ0NWQ1dtUEYvNzRDSzFHYjZOZW1sTjJEbjdiNTlpN2Y0QklwSURoR2dwZ1RCQjZHMkdxSlBzQlcxc2I4d1hxRStjZ1lSaElQd1RTOEllOFBnS1JoR296QWFEZnFqOEhydzdmRHRkUVkrSVBrNlBPUEliWWZzTG9iV29ySkNLNGhnb1l3bGlCN1ZzbklnOE1GWVloc0RFVndZWG4yZ0phbXRhMVp5U3hpeHhKMC82eUZWQlQ3c2VXMU9OWVArb0Q4QUgwZ2w0a3R3SDdveXFPa09JdFVnK21DNXJKQlliaUQ2NlZMckVyeWlTSVRzSDRsMG96b3hRcnErcldJWkgybUkrL3lqTHRqSEgrNUlpRTMydlM2ZVoxMjhaYk80WWROc244OWptejB2VFpxZ25jZ0EyV3k2UzllcjhxSFF4V0kyS3ZQaytjMWlicThYazlHSExEbGd1bDdpKzEwWEw3YnJ3UjBkM21MYTZydkY1TFpNd3lYUzRYS1poeXVrclM2UzRCMm15V3BOSlE2eTUzR1RoakdiaUp1Q3lyak5oL0V4RGVQMlFkeGVVeGtmV0JLM2JIN3Z1Rm8yR3gvVGhPR0R1RG1zUWh4dkgvVjM4T3IvbFhxdHRxS1FwUHFLQ1R5RzR5YVRxSjZTNmN0L1Vaek5wb1AwcVZNY1p1dDNMVW5HalZQQmp6Zk5ZMWlXVkQwMkYyNXgrM1l4bndiNWNJV0xlVEIyNnZNa2JtazRWZG1UTHZqUUZPOHhLL041alBRNHN0bDYyVHJsaS9sTFFkZnhuczFPblBENnN3OTdnbzJ6Z1hPWE1hUndveWc1b25hV01iVGtrcHhOc3hYb2tPN2lYTmxONmN2RWJwdkFoNG9ZODZKcjUzcCtJTTdkUGEyNHF5aUpFbHR1TEVUUTYvVTI2aHZ2ZzI1cXlpT1BWTlhWMzczQlJ2M3U1OGpiQnh2bG5pVGFLTS83VEI1NUhiZUw3TSs0YmhjMmFpY1VpN3hKVi9DZVZCdDFYcU11SDBuTzBYUkh6eXM1eXI3VkduZkM5cmZZSENqckMzM2xIQko1M2RmeHJ6aFRFYWZHbExweTJDOVMvMW54WmVmK3JQWWs0VWNYTXBZckcydHNKSis0alA5UmpxazQ3WmdJcGR5WWU4MzRpYm5uclRoaFNTMHNmMUNVdTFETlRhZjYzRnJOZjIyNHNlZXI1eG1yNis0ZGc1bllxRC8rYVlFUGwwNGdBdGNLdlA0V0FBRC8vMy9FcDZyUkJRQUE=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:50Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725170142"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: local
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 52a10c51-b5d9-4198-88ff-07d88dccd285
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725170"
    name: local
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
    time: "2026-12-31T13:52:50Z"
  name: sh.helm.release.v1.local.v1
  namespace: shop
  resourceVersion: "308"
  uid: d39ff9db-aa1d-454d-8b4f-9180b91a0cbf
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVTMzUGlOaERIL3hXUCttb0lsbzhRUE5PSFFNdVB5NFZjdU1UR0xwMk9rSVN0WXkycGxrekFOL25mT3pJSDdVM2JkTnFYdmxucjNmM3FzL3BLWDVBa0pVY1JBa1VKSUI4SnVWVW8rb0syb2pMMkY4WTFxQ05uS0VLNGg2ODdBZTZFd1ZNUVJuMGM5WHZkUGg3MDNvVTNnd3o1Q01pYitXSFVlOWNkaFBqbVpoaGNYN3NDeG9IYk5yVmRHRm9KYllXU0tFSWZLNjVKSldUdTFUcXZDT1BJUjhZU1d4c1VJYzBsRXpMdm5IKzkrb2dXcExKdTF5VzNoQkZMM1BkWE1LSTE4dEdlVitiVU8rZ0czUjd5RWRFaXZnVDMyTFVCUlhjb2tqV0FqeXd2TlJETERZcCt1dlM2Qks4b0VGRjJqNlIwTXpzcG9uUTEwbkVaSHltRy9lYXp5dG5uSCs4SWhqcjdRZVhQMHpiZXNHbGNzMG0yMzh4aW16MHZUSnFBSFpjQnNPbGtsNjZXeFVPdTh2bTBYMnlTNSt2NXpBN200LzZuTERsQXVsckFoMTBiejdlcjNoME5SNUEyNm00K0hoVXBYZ0FORjRzTlhnSnRWSjRFN3lGTmxpdGFRaTk3SHRZcGp0bFkzT2Ewakp0TkdCOVRIRGNQWWpTZ1pYeGdTZHl3MmIzVGF0aDBlRXdUQmcvaTlyREVNTncrcXUvUnEvOVg5RXB1UlY0Uy9TOG04SWlIZFZhQ2ZFb21MLytGT0p0T2V1bFRTNHl6MWZ1R0pNUGFVZkRqYmYySWk0TEt4L3FpTFVZMzg5a2sySVJMbU0rQ29hUGZKSEZEOFVSbVR5cm5vY2svUUZac1pqSFFZOTltcTBYanlPZXpsNXl1NGoyYm5qVFI2ODgrMmhPb25RMmN1NHdodVJ0RndRR1VzNHloQlMvSjJUUmJBUzdUTFp3cjJ5bDlXMmc0VlpJaEgybGl6SXVxblAzNWdaUWFlRWZKMXN3bGtXTExqVVVSNm5RNmEvbWQ5MG5WRmVXUlI3UysrcnREV012ZkRSMTUrMkF0M1psRWErbDVYOVVqN3lUdVF2dHpZbnNiMW5JbkpJdThjZHZ4bnVpMVBGK2t0Z0dRRFFmVGZucGV3YUhzV3FWZ0oyeDNDL1dCc3E1UVY4NGprZGUrSXYrWVp6UnhPS1pRMnVWK1UvbzI4dVhXL1JuM2hQRFJoWXpsMHNZSzZwS1BYY1gvaUdNMHA2MFNvWlFiYzY4WVB5bDN2Q1VuTEttRTVRK1NjaGVxdUdtcHoxdXIrSzgxTi9hODlEeGpWZFVlWkRBVmEvbkhWdzM3NkxJVDU3SkNhZlQ2V3dBQUFQLy9TRll4aTl3RkFBQT0=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:04Z"
  labels:
    createdAt: "1798725184"
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725183179"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: local
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 52a10c51-b5d9-4198-88ff-07d88dccd285
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    name: local
    owner: helm
    status: pending-upgrade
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: sh.helm.release.v1.local.v2
  namespace: shop
  resourceVersion: "511"
  uid: c09d1d8e-0866-45a1-ab10-ae123eb3f849
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVTIyN2pOaEQ5RldINktqdVcxRndzb0EreFcxODJHNmZ4SnBLbHVpaG9rcGE0SHBLcVNEbTJGdm4zZ3NyYTdhSTNiRi82Umg3TXpKbkRPY05Qb0lqa0VJUFVlODdBQjZHMkd1SlBzQlcxc2I4d1hxRStjZ1l4aElQd3FoZUV2U2g0Q3FMNE1vd3ZnMzRVUlRjM1Y5ZmZEblB3QWNsWEpqQ08zSGFoM2NYUVdsUldhQVV4ekpXeEJOR2pXbFl1Q0h3d2x0akdRQXhuaWxjZmFFbHE2OXFWM0JKR0xISG56NHBJVllFUGUxNmJ0NXBCZjlBZmdBK2tFc2taM0lldURHcTZnMWcxaUQ1WUxpc2tsaHVJZnpyWE9vTVhGSW1RL1NPUjZKcnVHQ0ZiamFwRUprY2E0bjd6VVJmczR3OTNKTVFtLzE0WHo5TU9iOWswYWRnazMyOW1pYzJmRnlaTDBZNWxnR3c2MldXclpmbFE2R0krdlN3MzZmUFZmR2F2NStQTEQzbDZ3R3kxd1BlN0RpKzJxOEVkalVhWXRmcHVQaDZWV2JoQUdpMFdtM0NKdE5WRkdyekRMRjJ1cU1SQi9qeHNzakJoWTNGYlVKbTBteWc1Wm1IU1BvalJOWlhKZ2FWSnkyYjNqcXRsMCtFeFN4aytpTnZETXNUaDlsRi9CNi8rWDZuWGFpc0tTYXF2ZUlISGNOamtFdFZUT25uNUw0cno2V1NRUFhXS3czejFyaVhwc0hFcStQRzJlUXpMa3FySDVzd3RSamZ6MlNUWVJFdWN6NEtoVTc5Sms1YUdFNVUvNllKSHBuaVBlYm1aSlVpUGx6WmZMVnFuZkQ1N0tlZ3EyYlBwR3llOC91ekRubURqYk9EY1pRd3AzRk9VSEZFN3l4aGFja2xPcHRrS2RKSHU0bHpadmRLWGlkMCtnUThWTWVaRjE4NzEvRUNjdTN0YWNWZFJFaVcyM0ZpSW9kZnJyZFUzM2dmZDFKVEhIcW1xaTcrYndWcjk3dWZZMndkcjVVWVNyNVhuZlNhUHZZN2JJZnRUWExjTGE3VVRpc1hldUN0NFQ2cTFPcTFSbDQ5a3c5RjBSODhyT2NxKzFScDN3dmEzMkJ3bzZ3dDk0UndTZTkzbjhhOXhwaUpPalNsMTVXSy9TUDFueGVlZCs3UGFOd2svT3NoWXJteWlzWkY4N0RMK1J6bW00clJqSXBSeVkrNDE0Mi9NUFcvSkNVdHJZZm1Eb3R4Qk5UZWQ2bE5yTmYrMTRjYWVycDVucks2N09RWlRzVlovL05NQ0g4NmRRQXl1RlhqOUxRQUEvLytCbWxCMjB3VUFBQT09
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:51Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725170969"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: moved
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d7d5c576-bb71-45af-b614-4a7602c40dfe
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725171"
    name: moved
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
    time: "2026-12-31T13:52:51Z"
  name: sh.helm.release.v1.moved.v1
  namespace: shop
  resourceVersion: "326"
  uid: ccebdc39-a80b-45f3-9928-d3e2aa046760
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVTMzUGlOaEQrVnp6cXF5RllEZ2w0cGcrQmxoK1hDN2x3aVkxZE9oMGhDVnZIV2xJdG1ZQnY4cjkzWkE3YW03YlhhVi82Wm4zZTNXOC83YmY2akNRcE9ZcFFxZmFjSVI4SnVWVW8rb3kyb2pMMkY4WTFxQ05uS0VLNGgyODZBZTZFd1hNUVJuMGM5WU51R0lhRHdjM3Q5VEJEUGdMeXpZUXc2bDEzYndiOUFGOFBCOWdsTUE3Y3RxSHR3ZEJLYUN1VVJCSDZVSEZOS2lGenI5WjVSUmhIUGpLVzJOcWdDR2t1bVpCNTUvenJ6VWUwSUpWMWJaZmNFa1lzY2Q5ZmxCR3RrWS8ydkRLbjJrRTM2UGFRajRnVzhRWGNZMWNHRk4yaFNOWUFQcks4MUVBc055ajY2VkxyQWw1UklLTHNIa2tKcnZtV0VhV3JrWTdMK0VneDdEZWZWTTQrL1hoUE1OVFpEeXAvbWJaNHc2Wnh6U2JaZmpPTGJmYXlNR2tDZGx3R3dLYVRYYnBhRm8rNXl1ZlRmckZKWG03bU0zczdIL2MvWnNrQjB0VUMzdTlhUE4rdWV2YzBIRUhhcVB2NWVGU2tlQUUwWEN3MmVBbTBVWGtTdklNMFdhNW9DYjNzWlZpbk9HWmpjWmZUTW00MllYeE1jZHc4aXRFdExlTURTK0tHelI0Y1Y4T213Mk9hTUhnVWQ0Y2xodUgyU1gyUDN2eS9VcS9rVnVRbDBmL2lCcDd3c001S2tNL0o1UFcvS002bWsxNzYzQ3JHMmVwZFE1Smg3VlR3NDEzOWhJdUN5cWY2d2kxR2cvbHNFbXpDSmN4bndkQ3AzeVJ4US9GRVpzOHE1NkhKMzBOV2JHWXgwR1BmWnF0RjQ1VFBaNjg1WGNWN05qMXhvcmVmZmJRblVEc2JPSGNaUTNKM0ZRVUhVTTR5aGhhOEpHZlRiQVc0U0hkd3JteHY2ZXRFdzZtU2J0RTBNZVpWVmM3Ky9FQktEYnlqWkd2bWtraXg1Y2FpQ0hVNm5iWDh6dnVvNm9yeXlDTmFYLzNkRU5ieWQwTkgzajVZU3plVGFDMDk3d3Q3NUozSUhiUS9CN2Jic0pZN0lWbmtqZHVLRDBTdjVYbVIyZ0pBTmh4TSsrbDVCWWV5YTVXQ25iRGRMZFFIeXJwQ1hUbVBSRjc3alB4am5OSEV5VEdGMGk3MnE5UnZTNzVzM1ovbG5pUjhjSkN4WE5wWVFWM3lzY3Y0SCtVWXpXbkxSQ2pseGp3b3hrL01IVy9KQ1VzcVlmbWpwTnhCRlRldDZuTnJGZisxNXNhZWo1NW5yS3JhUVFaVHNaWi9mTld3ank2ZE9KY1ZTcU8zM3dJQUFQLy9rcWlyak4wRkFBQT0=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:04Z"
  labels:
    createdAt: "1798725184"
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725183294"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: moved
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d7d5c576-bb71-45af-b614-4a7602c40dfe
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    name: moved
    owner: helm
    status: pending-upgrade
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: sh.helm.release.v1.moved.v2
  namespace: shop
  resourceVersion: "509"
  uid: 145ba2e0-bbc7-4821-baca-227b28186ef4
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VTNYTGJOaE45RmM1K3Q1UXNVcC9paURPOXNOVHFKNDdsV3JGSmtWV25Bd0lRaVdnSm9BUW9TOHo0M1R1Z0k3V1pwdTJrVjcwRHp1enUyYk00aTA4Z1NjVWhnbG9oNW9UdWUweHdBejRJdVZNUWZZS2RxSTM5aFhHTjZzUVpSQkFPd2plOUlPd05nOGRnR0kzQ2FQVC8vamdZdkIySHdlQTZBeCtRZkdNQzQ4aHRGOXBkREsyRnRrSkppR0FwalNXSUhsV1Zka0hnZzdIRU5nWWlNSTNtdGVHTU0zanhnWmFrdHE3aGlsdkNpQ1h1L0ZrYjBScDhPUERhdkZZTitvUCtBSHdnV3NRWDhCQzZNcWpvSGlMWklQcGdlYVdSV0c0Zyt1bFM2d0plVVNTaTZwOUloYTd0amhIU3pVVEhWWHlpSVI3eWo2cGdIMys0SlNFMjJmZXFlSnAzZU12bWNjTm0yU0ZmeERaN1dwazBRVHV0QW1UejJUN2RyTXY3UWhYTCthak1rNmMzeTRXOVhrNUhIN0xraU9sbWhlLzNIVjdzTm9OYk9weGcycXJiNVhSU3B1RUs2WEMxeXNNMTBsWVZTZkFPMDJTOW9SVU9zcWR4azRZeG00cWJnbFp4bXcvalV4ckc3YjJZWE5NcVBySWtidG5pem5HMWJENCtwUW5EZTNGelhJYzQzajJvNytERi81cDZKWGVpcUlqK2hnazhoT01tcTFBK0pyUG5mNk00bTg4RzZXT25PTXcyNzFxU2pCdW5ncDl1bW9ld0xLbDhhQzdjWXZKMnVaZ0YrWENOeTBVd2R1cnpKRzVwT0pQWm95cjQwQlR2TVN2elJZejBOTExaWnRVNjVjdkZjMEUzOFlITlh6bmg1V2NmRGdRYlp3UG5MbU5JNFVaUmNrVGxMR05veVN0eU5zMU9vSXQwRitmS2JrcGZKblliQlQ1b1lzeXpxcDN2K1pFNGYvZVU1SzVpUmFUWWNXTWhnbDZ2dDVYLzh6Nm9wcVk4OG9qV1YzLzFCbHY1dTU4ajd4QnNwWHVTYUNzOTd6TjU1SFhjRGptYzQ3cGQyTXE5a0N6eXBsM0JPNkszOHJ4R1hUNlNuS1BwanA1WGNxejZWaW5jQzl2ZllYT2tyQy9VbFhOSTVIM3hqZnhqdk5IRXFUS2wwaTcycXlYK2ZnS1hIZnl6K2xkSlB6cklXQzV0ckxDcCtOUmwvSWZrR2MxcHgwd281Y2JjS2NaZk8rbDVhMDVZVWd2TDd5WGxEcXE1NmFad2JyWG12emJjMlBQVjg0eFZkZmZPd1Z4czVSLy92TUNIUzBmdTd5eVZocGZmQWdBQS8vL0RwSkFVL1FVQUFBPT0=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:54Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725174567"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: rollback-dies
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d14813b0-9ac6-4c28-aeac-ee763f0d66d8
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725174"
    name: rollback-dies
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
    time: "2026-12-31T13:52:56Z"
  name: sh.helm.release.v1.rollback-dies.v1
  namespace: shop
  resourceVersion: "399"
  uid: e18bbed6-f7c3-4e46-9d87-7fb9fb5242ff
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VVhaUGFOaFQ5S3g3MTFiQlloQ1Y0cGc4TExSL1pMTnNsaTQxZE9oMVpFcmJDdGFSYU1ndk83SC92eUFUYVROTm0ycWUrV1dmdVBlZWVxeU4vUXBLVUhJV29VZ0Fab2ZzT0U5d2dId201VXlqOGhIYWlNdlpYeGpXb0UyY29STGlIYnpzQjd2U0Q1NkFmRG5BNGVOTWRCYjIzSXh6MGhpbnlFWkJ2TmR4Mmd6ZkQwUzBPaG9GcllCeTRiVXZiZzZHVjBGWW9pVUswMW5sRkdQZW9LclVyUWo0eWx0amFvQkJkSlY1OVJBdFNXVGR1eVMxaHhCTDMvZGtaMFJyNTZNQXJjK1lNdWtHM2gzeEV0SWl1NEFFN0dsQjBqMEpaQS9qSThsSURzZHlnOE9jcjF4VzhvVUJFMlQyUkV0elFyU0pLTm1NZGxkR0pZamhrSDFYT1B2NTRUekRVNlE4cVg4OWF2R0d6cUdiVDlKRE5JNXV1bHlhSndVN0tBTmhzdWs4MnErSXhWL2xpTmlpeWVIMjdtTnZoWWpMNGtNWkhTRFpMZUw5djhYeTM2ZDNUL2hpU1J0MHZKdU1pd1V1Zy9lVXl3eXVnamNyajRCMGs4V3BEUytpbDYxR2Q0SWhOeEYxT3k2akordEVwd1ZIektNWkRXa1pIRmtjTm16ODRyWWJOUnFja1p2QW83bzRyREtQZGsvb2V2ZnBmYzYva1R1UWwwZjlpQTA5NFZLY2x5T2Q0K3ZKZkhLZXphUzk1YmgzamRQT3VJZkdvZGk3NDZhNSt3a1ZCNVZOOTFSYmp0NHY1Tk1qNksxak1nNUZ6bjhWUlEvRlVwczhxNTMyVHY0ZTB5T1lSME5QQXBwdGw0NXd2NWk4NTNVUUhOanRyb3RkZmZIUWdVTHNZdUhRWlEzSzNpb0lES0JjWlF3dGVra3RvZGdKY3BUdTRWTFpiK3JMUmNLb2tRejdTeEpnWFZiblk4eU54OGU0b3lSMWxTYVRZY1dOUmlEcWR6bForNTMxUWRVVjU2Qkd0Yi83dUVyYnlqMENIM2lIWVNuY240Vlo2M21mMTBEdUxPK2h3S1d4ZncxYnVoV1NoTjJrWkg0amV5c3REYWdtQVpCeE0rK2w1QllleWE1V0N2YkRkSGRSSHlycEMzYmlNaE40WHY1RnYxaHRObkMxVEtPMXF2MHJ4enl1NHZzSy8yajliK3NsQnhuSnBJd1YxeVNldTQzOWt6MmhPVzJWQ0tUZm1RVEYrbnFUanJUaGhjU1VzZjVTVU82amlwdDNDWmRTSy8xWnpZeTlIenpOV1ZlMUZCek94bFgvKzYyRWZYU2R5S1N5VVJxKy9Cd0FBLy85MzFkL2gvUVVBQUE9PQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:56Z"
  labels:
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725175783"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: rollback-dies
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d14813b0-9ac6-4c28-aeac-ee763f0d66d8
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    modifiedAt: "1798725176"
    name: rollback-dies
    owner: helm
    status: deployed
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
    time: "2026-12-31T13:52:56Z"
  name: sh.helm.release.v1.rollback-dies.v2
  namespace: shop
  resourceVersion: "400"
  uid: 7e21ae81-d822-4f14-a5db-78a43217820a
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VVRXL2pOaEQ5SzhMMEtqdVdYQ2VSZ0I1aXQvN1liSnpHbTBpVzZxS2dTRnJpZWtTcUl1WFlXdVMvRjFSaXQ0dHV0MmhQZXlNSE0vUGVHNzdoSjVDazVCQkNyUkF6UW5jOUpyZ0dGNFRjS2dnL3dWYlUydnpHZUlYcXlCbUU0QS84eTU3bjk0YmVvemNNUjM0NCtyNGZlSVByd1BjR1Z5bTRnT1NyQmNOd2NObjN2ZEgxMVhWd2RXa0xHRWR1dXRUdW9ta3RLaU9VaEJCV2I2d2NveHdQWE5DR21FWkRDQldYVE1pOGQ2SU5MeTdRZ3RUR2NpNjVJWXdZWXM5djhraFZnUXQ3WHV2WHhsNS8wQitBQzZRUzBUbTQ5MjBiVkhRSG9Xd1FYVEM4ckpBWXJpSDg1ZHpySEx5Z1NFVFpQNUlTTGZNT0VaTDF1SXJLNkVoOTNHY2ZWYzQrL25STGZHelNIMVgrTk92aUxadEZEWnVtKzJ3ZW1mUnBxWk1ZemFUMGtNMm11MlM5S3U1emxTOW1veUtMbnk0WGMzTzFtSXcrcFBFQmsvVVMzKys2ZUw1ZEQyN3BjSXhKcTI0WGszR1IrRXVrdytVeTgxZElXNVhIM2p0TTR0V2FsamhJbjRJbThTTTJFVGM1TGFNMkcwYkh4SS9hZXpHK29tVjBZSEhVc3ZtZHhXclpMRGdtTWNON2NYTlkrUmhzSDlRUDhPSitTYjJTVzVHWHBQb1BFM2p3Z3lZdFVUN0cwK2Yvb3ppZFRRZkpZNmZZVDlmdldoSUhqVlhCanpmTmcxOFVWRDQwWjJ3eHZsN01wMTQyWE9GaTdnVldmUlpITGZXbk1uMVVPUi9xL0QybVJUYVBrQjVISmwwdlc2dDhNWC9PNlRyYXM5a3JKcno4NnNLZVlHTnRZTjJsTmNudEtBcU9xS3hsTkMxNFNVNm0yUXEwbWZaaVhkbE42ZlBDYnFuQWhZcG8vYXhxYTMxK0lHV0Z2S2NrdHgxTElzV1dhd01oOUhxOWpmek8rYUNhbXZMUUlWVjE4VTl2c0pGLytqbDA5dDVHMmljSk45Sngzc0JEcDhPMmtmMHByOXVGamR3SnlVSm4walc4STlWR250YW9xMGVTY2RUZDBYRUtqbVhmS0lVN1lmcGJiQTZVOVlXNnNBNEpuYzkra24vTjF4V3hxblNoS3B2N3hSWmZuOEI1Qi8rdS9sWFN6emFrRFpjbVV0aVVmR0lydmlGNXV1SzBReWFVY3EzdkZPT3ZUSHJPaWhNVzE4THdlMG01RGRWY2QxTTRVYTM1N3czWDVuUjFIRzFVM2Iyek54TWIrZGMvYitqQ21SR0VZQ25CeXg4QkFBRC8vNlpnK013QUJnQUE=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:06Z"
  labels:
    createdAt: "1798725186"
    helmrun.dev/action: rollback
    helmrun.dev/began: "1798725185563"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/held-by: rollback-dies-8dac3b7c-3
    helmrun.dev/hold: bc348f9a8145cd5b9412e771be600d39
    helmrun.dev/name: rollback-dies
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "3"
    helmrun.dev/rollback-to: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: d14813b0-9ac6-4c28-aeac-ee763f0d66d8
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    name: rollback-dies
    owner: helm
    status: pending-rollback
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:06Z"
  name: sh.helm.release.v1.rollback-dies.v3
  namespace: shop
  resourceVersion: "539"
  uid: 124b615a-1538-450c-a466-a321f6425aab
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVTNYTGJOaE45RmM1K3Q1UXNVcEVUY2VhN3NOVHFKNDdsV3JGSmtWV25Bd0lRaVdnSm9BUW9TOHo0M1R1Z0kvVy9uZlNtZDhDWjNUMTdnTFA3R1NTcE9FUlFLOFNjMEQzNElPUk9RZlFaZHFJMjlrZkdOYW9UWnhCQk9BaXZlMEhZR3dhUHdUQWFoZEVvN0w4SlJvTjM0ZlhnVFFZK0lQbktCTWFSMnk2MHV4aGFDMjJGa2hEQlVocExFRDJxS3UyQ3dBZGppVzBNUkdBYXpXdkRHV2Z3NGdNdFNXMWR3eFczaEJGTDNQbUxMS0kxK0hEZ3RYbXRHdlFIL1FINFFMU0lMK0FoZEdWUTBUMUVza0gwd2ZKS0k3SGNRUFQ5cGRZRnZLSklSTlUva1FwZDJ4MGpwSnVKanF2NFJFTTg1SjlVd1Q1OWUwdENiTEp2VlBFMDcvQ1d6ZU9HemJKRHZvaHQ5clF5YVlKMldnWEk1ck45dWxtWDk0VXFsdk5SbVNkUDE4dUZmYnVjamo1bXlSSFR6UW8vN0R1ODJHMEd0M1E0d2JSVnQ4dnBwRXpERmRMaGFwV0hhNlN0S3BMZ1BhYkpla01ySEdSUDR5WU5ZellWTndXdDRqWWZ4cWMwak50N01YbExxL2pJa3JobGl6dkgxYkw1K0pRbURPL0Z6WEVkNG5qM29QNFBMLzZmcVZkeUo0cUs2Szk0Z1lkdzNHUVZ5c2RrOXZ4dkZHZnoyU0I5N0JTSDJlWjlTNUp4NDFUdzAwM3pFSllsbFEvTmhWdE0zaTBYc3lBZnJuRzVDTVpPZlo3RUxRMW5NbnRVQlIrYTRnTm1aYjZJa1o1R050dXNXcWQ4dVhndTZDWStzUGtySjd6ODRNT0JZT05zNE54bERDbmNVNVFjVVRuTEdGcnlpcHhOc3hQb0l0M0Z1Yko3cGQ4bWRoTUZQbWhpekxPcW5lLzVrVGgvOTVUa3JtSkZwTmh4WXlHQ1hxKzNsZi96UHFxbXBqenlpTlpYZi9VSFcvbUxueVB2RUd5bCs1Sm9LejN2QzNua2Rkd09PWnpqdWxuWXlyMlFMUEttWGNFN29yZnlQRVpkUHBLY28rbU9ubGR5clBwV0tkd0wyOTloYzZTc0w5U1ZjMGprblRmSVA0WWFUWndnVXlydFluK2YvZmU2TDVQM1I4MnZRcjV6a0xGYzJsaGhVL0dweS9qUFJSbk5hY2RIS09YRzNDbkdYL2w3M3BvVGx0VEM4bnRKdVlOcWJqcnQ1d1pyL2xQRGpUMWZQYzlZVlhkL0dzekZWdjU2dndVK1hKcHhlN0pVR2w1K0RnQUEvLzlWSlg1djVBVUFBQT09
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:52Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725172029"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: rollback
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 726ebac7-9128-4474-a6ef-86bd97abb098
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725172"
    name: rollback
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
    time: "2026-12-31T13:52:53Z"
  name: sh.helm.release.v1.rollback.v1
  namespace: shop
  resourceVersion: "363"
  uid: f58965ae-5598-46a9-888b-d12c7fe83e23
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVVhYUGlOaGZIdjRwSHo2MGhXQ3drZU9hNUNMUzhiRGFrWVlPTlhUb2RXUksybG1OSnRXUUMzc2wzNzhnczlMMDc3VTN2cERQbm5QLzVTWC9wTTVLazVDaEVsUUxJQ04wakh3bTVVeWo4akhhaU12Wkh4aldvRTJjb1JMaUhoNTBBZC9yQlM5QVBCemdjNE82N1lOQzd3OFBldXhUNUNNalhDdnJkMjBGdkZOemg0ZEFWTUE3Y3RxbnR4dEJLYUN1VVJDRmE2N3dpakh0VWxkb2xJUjhaUzJ4dFVJaXVFbTgrb2dXcHJCdTM1Sll3WW9sYmY0RWlXaU1mSFhobHpqMkRidER0SVI4UkxhSnI4SUJkRzFCMGowSlpBL2pJOGxJRHNkeWc4UHRycjJ2d2hnSVJaZmRFU25CRHQ0b28yWXgxVkVZbml1R1FmVkk1Ky9UdEE4RlFwOStvZkQxcjR3MmJSVFdicG9kc0h0bDB2VFJKREhaU0JzQm0wMzJ5V1JWUHVjb1hzMEdSeGV2aFltNXZGNVBCeHpRK1FySlp3b2Q5Rzg5M205NEQ3WThoYWRURFlqSXVFcndFMmw4dU03d0MycWc4RHQ1REVxODJ0SVJldWg3VkNZN1lSTnpudEl5YXJCK2RFaHcxVDJKOFM4dm95T0tvWWZOSHA5V3cyZWlVeEF5ZXhQMXhoV0cwZTFiL1IyLytuOUVydVJONVNmUS9PSUZuUEtyVEV1UkxQSDM5TjhUcGJOcExYbHBpbkc3ZU55UWUxWTZDbis3cloxd1VWRDdYVjIweHZsdk1wMEhXWDhGaUhvd2NmUlpIRGNWVG1iNm9uUGROL2dIU0lwdEhRRThEbTI2V2pTTmZ6Rjl6dW9rT2JIYldSRzgvK09oQW9IWTJjTzR5aHVUdUtBb09vSnhsREMxNFNTNm0yUWx3bVc3alhObWUwbThMRGFkS011UWpUWXg1VlpXelBUOFNaKytPa3R5MUxJa1VPMjRzQ2xHbjA5bksvM2tmVlYxUkhucEU2NXUvdW9TdC9NWFFvWGNJdHRMZFNiaVZudmRGUGZUTzRpNTB1Q1MycjJFcjkwS3kwSnUwSFIrSjNzckxRMm9iQU1rNG1IYnBlUVdIc211VmdyMnczUjNVUjhxNlF0MDRqNFRlNVFmNWFxclJ4QkdaUW1tWCsvdnF2d2UvdnIwL1FwOUJ2bk1oWTdtMGtZSzY1Qk5YOFo5REdjMXBxMGNvNWNZOEtzYlAraDF2eFFtTEsySDVrNlRjaFNwdVd2YkxnQlgvcWViR1hyYWVaNnlxMmtzTlptSXJmLzNEWVI5ZGgzR09LNVJHYno4SEFBRC8vOXBIcmxIa0JRQUE=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:53Z"
  labels:
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725173300"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: rollback
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 726ebac7-9128-4474-a6ef-86bd97abb098
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    modifiedAt: "1798725173"
    name: rollback
    owner: helm
    status: deployed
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
    time: "2026-12-31T13:52:53Z"
  name: sh.helm.release.v1.rollback.v2
  namespace: shop
  resourceVersion: "364"
  uid: 6e17be5b-6f22-433c-adfb-7d5de4b1a5b9
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVhYT2pOaFQ5Szh6dEszWUF4OG1hbVQ3RWJ2MngyVGlOTndGRDNla0lTUWF0THhKRndySFp5WC92aU1UdTkzYmFsMzFEWis2OTV4enBYRDZESkNXSEVHcUZtQkc2QXhlRTNDb0lQOE5XMU5yOHpIaUY2c2daaEJCNHdWWFBEM29ELzlFZmhNTWdIQWI5UzMvb3ZRdXV2TXNVWEVEeXhZWkI2QTM3VjVlajYydmZDNGEyZ1hIa3BpdnREcHJXb2pKQ1NRaGg5U2JJTWNyeHdRVnRpR2swaEZCeHlZVE1lMmZGTHk3UWd0VEdhaTY1SVl3WVlyL2ZuSkdxQWhmMnZOYXZnLzIrMS9mQUJWS0o2QXp1QXpzR0ZkMUJLQnRFRnd3dkt5U0dhd2gvUE04Nmd4Y1VpU2o3UjFLaVZkNHhRckllVjFFWkhXbUErK3lUeXRtbjcyOUpnRTM2bmNxZlpoM2VzbG5Vc0dtNnorYVJTWitXT29uUlRFb2YyV3k2UzlhcjRqNVgrV0kyTExMNDZXb3hOOWVMeWZCakdoOHdXUy94dzY3RDgrM2F1NldETVNhdHVsMU14a1VTTEpFT2xzc3NXQ0Z0VlI3Nzd6R0pWMnRhb3BjK2pab2tpTmhFM09TMGpOcHNFQjJUSUdydnhmaWFsdEdCeFZITDVuZVdxMld6MFRHSkdkNkxtOE1xd05IMlFYMExMKzdmdVZkeUsvS1NWUC9oQmg2Q1VaT1dLQi9qNmZQL2Naek9wbDd5MkRrTzB2WDdsc1NqeHJyZ3g1dm1JU2dLS2grYU03Y1l2MXZNcDM0MldPRmk3bytzK3l5T1docE1aZnFvY2o3UStRZE1pMndlSVQwT1RicGV0dGI1WXY2YzAzVzBaN05YVG5qNXlZVTl3Y2JHd0taTGE1TGJxeWc0b3JLUjBiVGdKVG1GWml2UVZ0cURUV1YzUzM5czdKWUtYS2lJMXMrcXR0SG5CMUpXeUh0S2NqdXhKRkpzdVRZUVFxL1gyOGh2bkkrcXFTa1BIVkpWRi8vMEJodjVXNTVEWis5dnBIMlNjQ01kNTQwOGREcHVpK3hQZGQwdWJPUk9TQlk2azI3Z0hhazI4clJHWFQrU2pLUHVQaDJuNEZqMmpWSzRFNmEveGVaQVdWK29DNXVRMERtdDVMK1c2b3BZUTdwUWxhMzljL2VYZlo4Mzc2K2VYNDM4WUNGdHVEU1J3cWJrRTl2eDFVM3BpdE9PajFES3RiNVRqTC95OTV3Vkp5eXVoZUgza25JTDFWeDMzazhDYS81THc3VTVIUjFIRzFWM2IrclB4RWIrL3Y4MmNPRXNCa0t3YXVEbDF3QUFBUC8vYW5MSVRlY0ZBQUE9
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
    createdAt: "1798725185"
    helmrun.dev/action: rollback
    helmrun.dev/began: "1798725184772"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/held-by: rollback-ad4f65b2-3
    helmrun.dev/hold: 836d1971fa71ebddc671e7ded3206e50
    helmrun.dev/name: rollback
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "3"
    helmrun.dev/rollback-to: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 726ebac7-9128-4474-a6ef-86bd97abb098
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    name: rollback
    owner: helm
    status: pending-rollback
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:05Z"
  name: sh.helm.release.v1.rollback.v3
  namespace: shop
  resourceVersion: "531"
  uid: 7d7120cd-c3b1-433b-8f50-3a25ec1411a2
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VTMyL2JOaEQrVjRUYnEreFlNcHpXQXZZUWUvT1BwbkVXTjVFc3pjTkFrYlRFK2tSeUl1WFlLdksvRDFScXI4TzZEZDNUM3NnUGQvZmRkL3lPbjBDU2lrTUV0VUxrckpjVHVnY2ZoTndwaUQ3QlR0VEcvc3E0Um5YaURDSUlCK0YxTHdoN3crQXhHRWFqTUJxOTdWK1B4c1BoZFRDNnpzQUhKTitZd0RoeTI0VjJGME5yb2ExUUVpSllTbU1Kb2tkVnBWMFErR0Fzc1kyQkNFeWplVzA0NHd4ZWZLQWxxYTFydU9LV01HS0pPMzlXUnJRR0h3NjhOcTlWZy82Z1B3QWZpQmJ4QlR5RXJnd3F1b2RJTm9nK1dGNXBKSlliaUg2KzFMcUFWeFNKcVBvblVxRnJ1Mk9FZERQUmNSV2ZhSWlIL0tNcTJNY2ZiMG1JVGZhREtwN21IZDZ5ZWR5d1dYYklGN0hObmxZbVRkQk9xd0RaZkxaUE4rdnl2bERGY2o0cTgrVHBlcm13YjViVDBZY3NPV0s2V2VIN2ZZY1h1ODNnbGc0bm1MYnFkam1kbEdtNFFqcGNyZkp3amJSVlJSSzh3elJaYjJpRmcreHAzS1JoektiaXBxQlYzT2JEK0pTR2NYc3ZKbTlvRlI5WkVyZHNjZWU0V2pZZm45S0U0YjI0T2E1REhPOGUxUGZ3NG45TnZaSTdVVlJFZjhNRUhzSnhrMVVvSDVQWjgzOVJuTTFuZy9TeFV4eG1tM2N0U2NhTlU4RlBOODFEV0paVVBqUVhiakY1dTF6TWdueTR4dVVpR0R2MWVSSzNOSnpKN0ZFVmZHaUs5NWlWK1NKR2VoclpiTE5xbmZMbDRybWdtL2pBNXErYzhQS0xEd2VDamJPQmM1Y3hwSENqS0RtaWNwWXh0T1FWT1p0bUo5QkZ1b3R6WlRlbFB5ZDJHd1UrYUdMTXM2cWQ3L21ST0gvM2xPU3VZa1drMkhGaklZSmVyN2VWMzNrZlZGTlRIbmxFNjZ1L2U0T3QvTVBQa1hjSXR0STlTYlNWbnZlWlBQSTZib2Njem5IZExtemxYa2dXZWRPdTRCM1JXM2xlb3k0ZlNjN1JkRWZQS3psV2Zhc1U3b1h0NzdBNVV0WVg2c281SlBLKytFVCtOZHBvNGpTWlVta1grNVVDLzZ6K3NuOS9WZjRxNXljSEdjdWxqUlUyRlorNmpQK0pOS001N1ZnSnBkeVlPOFg0YXhjOWI4MEpTMnBoK2IyazNFRTFOOTBFem0zVy9MZUdHM3UrZXA2eHF1N2VONWlMcmZ6eXJ3dDh1UFRqL3N4U2FYajVQUUFBLy8vMnhFNWw4d1VBQUE9PQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:58Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725178423"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: rolled-back
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: a246b2fd-dc9c-4b21-89fb-c4413f91c833
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725178"
    name: rolled-back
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
    time: "2026-12-31T13:52:59Z"
  name: sh.helm.release.v1.rolled-back.v1
  namespace: shop
  resourceVersion: "463"
  uid: a96b338c-69d4-466a-9a5b-82c5e9207edd
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VVhYUGlOaFQ5S3g3MTFaQllEQVE4MDRkQXk4ZG1ReG8yMk5pbDA1RWxZV3U1bGxSTEp1Q2QvUGVPekVLMzAyMTMycWUrV1dmdVBlZWVxeU4vUXBLVUhJV29VZ0NjZFRKQzk4aEhRdTRVQ2oraG5haU0vWlZ4RGVyRUdRb1J2c1dEVG9BN3ZlQWw2SVY5SFBhSDNVRi8xT3NOZ3Y0Z1JUNEM4cTJHVVJjUGc3c2hIZ3p2WEFQandHMWIyaDRNcllTMlFra1VvclhPSzhLNFIxV3BYUkh5a2JIRTFnYUZ5TlNhVjRZenp0Q2JqMmhCS3VzR0xya2xqRmppdmo4N0kxb2pIeDE0WmM2c1FUZm8zaUlmRVMyaUszakFqZ1lVM2FOUTFnQStzcnpVUUN3M0tQejV5blVGYnlnUVVYWlBwQVEzZHF1SWtzMVlSMlYwb2hnTzJVZVZzNDgvUGhBTWRmcUR5dGV6Rm0vWUxLclpORDFrODhpbTY2VkpZckNUTWdBMm0rNlR6YXA0eWxXK21QV0xMRjRQRm5ON3Q1ajBQNlR4RVpMTkV0N3ZXenpmYlc0ZmFHOE1TYU1lRnBOeGtlQWwwTjV5bWVFVjBFYmxjZkFPa25pMW9TWGNwdXRSbmVDSVRjUjlUc3VveVhyUktjRlI4eVRHZDdTTWppeU9HalovZEZvTm00MU9TY3pnU2R3ZlZ4aEd1MmYxUFhyenYrWmV5WjNJUzZML3hRYWU4YWhPUzVBdjhmVDF2emhPWjlQYjVLVjFqTlBOdTRiRW85cTU0S2Y3K2hrWEJaWFA5VlZiakllTCtUVEllaXRZeklPUmM1L0ZVVVB4VktZdkt1YzlrNytIdE1qbUVkQlQzNmFiWmVPY0wrYXZPZDFFQnpZN2E2SzNYM3gwSUZDN0dMaDBHVU55dDRxQ0F5Z1hHVU1MWHBKTGFIWUNYS1U3dUZTMlcvcHpvK0ZVU1laOHBJa3hyNnB5d2VkSDRnTGVVWkk3eXBKSXNlUEdvaEIxT3AydC9NNzdvT3FLOHRBald0LzgzU1ZzNVIrQkRyMURzSlh1VHNLdDlMelA2cUYzRm5mUTRWTFl2b2F0M0F2SlFtL1NNajRTdlpXWGg5UVNBTWs0bVBiVDh3b09aZGNxQlh0aHV6dW9qNVIxaGJweEdRbTlMMzRqMzZ3Mm1qaFRwbERhMVg2RjRKL3RYMS9nWDYyZjdmemtJR081dEpHQ3V1UVQxL0Uvc1dZMHA2MHFvWlFiODZnWVAwL1I4VmFjc0xnU2xqOUp5aDFVY2ROdTRESm14WCtydWJHWG8rY1pxNnIyZ29PWjJNb3YvM2JZUjlkNVhQb0twZEhiN3dFQUFQLy9OcmNIMmZVRkFBQT0=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:59Z"
  labels:
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725179065"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: rolled-back
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: a246b2fd-dc9c-4b21-89fb-c4413f91c833
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    modifiedAt: "1798725179"
    name: rolled-back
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
    time: "2026-12-31T13:53:06Z"
  name: sh.helm.release.v1.rolled-back.v2
  namespace: shop
  resourceVersion: "545"
  uid: fa901baa-dd67-4546-824b-ad6656f0e33c
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzh4VVRXL2pOaEQ5SzhMMEtqdVdCSHRqQVQzRWJ2MngyVGlOTjVFczFVVkJrYlRFOVloVVJjcXh0Y2gvTDZpczNTMjZUZEdlZWlNSE0vUGVHNzdoWjVDazVCQkNyUkE1NjJXRTdzRUZJWGNLd3Mrd0U3VTJ2ekplb1RweEJpSDRBMy9VOC94ZTREMTZRVGowdytGMWZ6UWNCOEhJRzQ1U2NBSEptd1ZCT0JqMWcyQTB1QjRNcjIwKzQ4aE5sOWxkTksxRlpZU1NFTUphSVZvK2psR09CeTVvUTB5aklZUkwreGNYYUVGcVk2bVczQkJHRExIbkw1cElWWUVMQjE3cjE0WmVmOUFmZ0F1a0V0RWxlUEJ0RzFSMEQ2RnNFRjB3dkt5UUdLNGgvUG5TNnhLOG9raEUyVCtSRWkzakRoR1N6YVNLeXVoRWZUeGtuMVRPUHYxNFMzeHMwaDlVL2pUdjRpMmJSdzJicFlkc0VabjBhYVdUR00yMDlKRE5aL3Rrc3k3dWM1VXY1OE1paTU5R3k0VjV0NXdPUDZieEVaUE5Dai9zdTNpKzJ3eHVhVERCcEZXM3krbWtTUHdWMG1DMXl2dzEwbGJsc2ZjZWszaTlvU1VPMHFkeGsvZ1JtNHFibkpaUm13WFJLZkdqOWw1TTN0RXlPckk0YXRuaXptSzFiRDQrSlRIRGUzRnpYUHM0M2oybzcrSEYvWlo2SlhjaUwwbjFMeWJ3NEkrYnRFVDVHTStlLzR2aWRENGJKSStkWWovZHZHOUpQRzZzQ242NmFSNzhvcUR5b2JsZ2k4bjFjakh6c21DTnk0VTN0dXF6T0dxcFA1UHBvOHA1b1BNUG1CYlpJa0o2R3BwMHMycXQ4dVhpT2FlYjZNRG1yNWp3OG9zTEI0S050WUYxbDlZa3Q2TW9PS0t5bHRHMDRDVTVtMlluMEdiYWkzVmxONlUvRjNhN0JDNVVST3RuVlZ2TDh5TXBLK1E5SmJudFdCSXBkbHdiQ0tIWDYyM2xkODVIMWRTVWh3NnBxcXUvZTRPdC9NUFBvWFB3dHRJK1NiaVZqdk1GUEhRNmJCczVuUE82WGRqS3ZaQXNkS1pkd3p0U2JlVjVqYnA2SkJsSDNSMGRwK0JZOW8xU3VCZW12OFBtU0ZsZnFDdnJrTkQ1NnZ2NHgyeGRFYXRKRjZxeXVkOW84TGI2eS83OVZmbXJuSjlzU0JzdVRhU3dLZm5VVnZ4UHBPbUswdzZWVU1xMXZsT012N0xvT1d0T1dGd0x3KzhsNVRaVWM5MU40RXl6NXI4MVhKdnoxWEcwVVhYM3Z0NWNiT1hYZjEzZ3dvVVBoR0FKd2N2dkFRQUEvLzgreTh3WDdRVUFBQT09
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:06Z"
  labels:
    helmrun.dev/action: rollback
    helmrun.dev/began: "1798725185765"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/held-by: rolled-back-0156aba1-3
    helmrun.dev/hold: b0f37f0dd3654a7e042b5d3f5bda587a
    helmrun.dev/name: rolled-back
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "3"
    helmrun.dev/rollback-to: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: a246b2fd-dc9c-4b21-89fb-c4413f91c833
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725186"
    name: rolled-back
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
    time: "2026-12-31T13:53:06Z"
  name: sh.helm.release.v1.rolled-back.v3
  namespace: shop
  resourceVersion: "546"
  uid: c40dad0b-e999-4980-b23a-5247c772b1d0
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVRYUGJOaEQ5SzV6dGxaSkZ5RW9xenZSZ3FkVkhITXUxWXBNaXEwNEhBaUFTMFJKZ0NaQ1dtUEYvNzRDTzFPOTIwa3R2d0p2ZGZmdXdiL0VKRkMwRWhOQlFKVTB1RFBnZzFWNUQrQW4yc2pMMkp5NUsxQ2ZCSVFReUlHOTZBZWtOZzhkZ0dJNUllRDN1RDRQck1ia21vMUVLUGlEOXdnUXVVTmd1dExzWVZzblNTcTBnaEtVeWxpSjZUQmVsQ3dJZmpLVzJOaERDaGVMRkI1YlR5cnAyQzJFcHA1YTY4MmRSdEN6QmgwWlU1clZtMEIvMEIrQURMV1YwQVJ2aXlxQm1Cd2hWamVpREZVV0oxQW9ENFErWFdoZndpaUdWUmY5RUMzUk5kNHlRYkNabFZFUW5SckRaZmRRWi8vamRMU1ZZcDkvcTdHbmU0UzJmUnpXZnBjMXVFZG4wYVdXU0dPMjBDSkRQWjRka3M4N3ZNNTB0NTZOOEZ6KzlXUzdzMitWMDlDR05qNWhzVnZqKzBPSFpmak80WmNNSkpxMitYVTRuZVVKV3lJYXIxWTZza2JVNmk0TjNtTVRyRFN0d2tENk42NFJFZkNwdk1sWkU3VzRZblJJU3RmZHk4cFlWMFpISFVjc1hkNDZyNWZQeEtZazUzc3ViNDVyZ2VQK2d2NEVYLzYvVWE3V1hXVUhMTDNpQkJ6S3Uwd0xWWXp4Ny9pK0swL2xza0R4MmlrbTZlZGZTZUZ3N0ZlSjBVeitRUEdmcW9iNXd5OG5YeThVczJBM1h1RndFWTZkK0YwY3RJek9WUHVwTURFMzJIdE44dDRpUW5VWTIzYXhhcDN5NWVNN1lKbXI0L0pVVFhuNzBvYUZZT3hzNGR4bERNL2NVdVVEVXpqS0c1YUtnWjlQc0picElkM0d1N0Y3cDk0bmRQb0VQSlRYbVdWZk85ZUpJbmJ0N1dnbFhzYUJLN29XeEVFS3YxOXVxcjd3UHVxNllDRDFhbGxkL040T3QrdFhQb2RjRVcrVkdFbTZWNTMwbUQ3Mk8yeUhOT2E3YmhhMDZTTVZEYjlvVnZLUGxWcDNYcU10SHVoTm91cVBuNVFLTHZ0VWFEOUwyOTFnZkdlOUxmZVVjRW5ybi8rTmZRMDFKblNDVDY5TEYvakg3bjNWZk51L1BtbCtGZk84Z1k0V3lrY2E2RUZPWDhiK0xNcVZnSFI5bFRCaHpwN2w0NWU5NWEwRjVYRWtyN2hVVERxcUU2YlNmRzZ6RXo3VXc5bnoxUEdOMTFjMDBtTXV0K3UzL0Z2aHdhUVpDY04zQXl5OEJBQUQvL3gyRkVQYmlCUUFB
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:52:49Z"
  labels:
    helmrun.dev/action: install
    helmrun.dev/began: "1798725169043"
    helmrun.dev/chart: 9ac033d81f3aac830b79fb8cc42cf2fc
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: vanishes
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "1"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 2c6c9f04-b4f9-47ec-b715-0fe8ed9dfa29
    helmrun.dev/values: 2960188e0dc640e38967cc305895f24b
    modifiedAt: "1798725169"
    name: vanishes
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
    time: "2026-12-31T13:52:49Z"
  name: sh.helm.release.v1.vanishes.v1
  namespace: shop
  resourceVersion: "287"
  uid: 32357335-57e4-4dcc-877d-325f1086b9e5
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVVhYUGlOaFNHLzRwSHZUVUV5eUc3ZUtZWGdaYVB6WVpzMk1UR0xwMk9rSVN0NVZoU0xka0I3K1MvZDJRVytyMmQ5cVozMXZFNTV6MlA5RXFma1NRbFJ4RnFpQlNtNEFiNVNNaWRRdEZudEJPVnNUOHhya0VkT1VNUndnTjgwd3R3THd5ZWdqQWE0dWg2MUErRDZ4Ryt4c05oaG53RTVLc0ZZVFFZOW5Gd2N6TjZlejBJWFFIandHMlgyaTBNcllTMlFra1VvUThWMTZRU012ZHFuVmVFY2VRalk0bXREWXFRNXBJSm1mZk92MTU5UkF0U1dUZDJ5UzFoeEJMMy9RV09hSTE4MVBES25Ib0gvYUEvUUQ0aVdzU1hZSU5kRzFCMGp5SlpBL2pJOGxJRHNkeWc2SWRMcjB2d2lnSVJaZjlJU25ERGQ0b29YWTkxWE1aSGlxSFpmbEk1Ky9UOUhjRlFaOStwL0huV3hWczJpMnMyelpydFBMYlo4OUtrQ2RoSkdRQ2JUZmZwZWxVODVDcGZ6SWJGTm5tK1djenRtOFZrK0RGTERwQ3VsL0IrMzhYejNYcHdSOE14cEsyNlcwekdSWXFYUU1QbGNvdFhRRnVWSjhFN1NKUFZtcFl3eUo1SGRZcGpOaEczT1MzamRodkd4eFRIN1lNWXY2RmxmR0JKM0xMNXZkTnEyV3gwVEJNR0QrTDJzTUl3MmoycWI5R3IvMWYwU3U1RVhoTDlMM2JnRVkvcXJBVDVsRXhmL2d0eE5wc08wcWVPR0dmcmR5MUpScldqNE1mYitoRVhCWldQOVVWYmpOOHU1dE5nRzY1Z01ROUdqbjZieEMzRlU1azlxWnlISm44UFdiR2R4MENQUTV1dGw2MGpYOHhmY3JxT0d6WTdhYUxYSDMzVUVLaWREWnk3akNHNTI0cUNBeWhuR1VNTFhwS3phWFlDWEtaYk9GZDJ1L1Q3UXNPcGtnejVTQk5qWGxUbDdNOFBwTlRBZTBwMlppNkpGRHR1TElwUXI5ZmJ5Rys4ajZxdUtJODhvdlhWM3gzQ1J2NXE2TWhyZ28xMFp4SnRwT2Q5VVkrOGs3Z0xOZWZFN2paczVGNUlGbm1UcnVNOTBSdDV2a2hkQXlCYkRxYjc5THlDUTltM1NzRmUyUDRPNmdObGZhR3VuRWNpNy95Uy9HT3EwY1FSbVVKcGwvdkg2cStEWCs3ZW42RlBJQjljeUZndWJheWdMdm5FVmZ6dlVFWnoydWtSU3JreDk0cnhrMzdQVzNIQ2trcFkvaUFwZDZHS200NzlQR0RGZjY2NXNlZWw1eG1ycXU1UWc1bll5TisrY05oSGwyR2M0d3FsMGVzdkFRQUEvLyt6YTBvaTdBVUFBQT09
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
    createdAt: "1798725185"
    helmrun.dev/action: upgrade
    helmrun.dev/began: "1798725182884"
    helmrun.dev/chart: 57619ecd92c5c5f18254a343c7ecf523
    helmrun.dev/chart-name: a172cedcae47474b615c54d510a5d84a
    helmrun.dev/cluster: 3897ee75-d2b8-4556-aff8-50cbc01c953a
    helmrun.dev/name: vanishes
    helmrun.dev/namespace: shop
    helmrun.dev/revision: "2"
    helmrun.dev/secret-values: "true"
    helmrun.dev/target-namespace: shop
    helmrun.dev/uid: 2c6c9f04-b4f9-47ec-b715-0fe8ed9dfa29
    helmrun.dev/values: 6c02c428465ac673d0d1b9f304bdbabe
    name: vanishes
    owner: helm
    status: pending-upgrade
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
          f:createdAt: {}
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
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:05Z"
  name: sh.helm.release.v1.vanishes.v2
  namespace: shop
  resourceVersion: "519"
  uid: 20b8aa79-32eb-4da6-b0a8-abe96c73f04e
type: helm.sh/release.v1
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: dies
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:48Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: dies
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:48Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:48Z"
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:48Z"
  name: dies
  namespace: shop
  resourceVersion: "275"
  uid: 69fdf779-ca1f-479b-ba9e-82088edcd3e3
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: dies
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: finishes
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:46Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: finishes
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:46Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:47Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:47Z"
  name: finishes
  namespace: shop
  resourceVersion: "255"
  uid: 2e71a355-759d-4dd2-8f7e-76dd8a90c5ea
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: finishes
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: local
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:50Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: local
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:50Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:50Z"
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:50Z"
  name: local
  namespace: shop
  resourceVersion: "314"
  uid: f77733e6-4167-4d50-ac36-2abe041120b1
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: local
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: local-rollback
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:57Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: local-rollback
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:57Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:57Z"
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:57Z"
  name: local-rollback
  namespace: shop
  resourceVersion: "424"
  uid: e14a0583-ecc8-4969-9a59-0f11e81cab6e
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: local-rollback
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: moved
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:51Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: moved
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:51Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:51Z"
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:51Z"
  name: moved
  namespace: shop
  resourceVersion: "333"
  uid: d980ce8a-5d0f-40ec-9d9b-fa650c0f9001
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: moved
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: rollback
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:52Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: rollback
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:52Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:52Z"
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:52Z"
  name: rollback
  namespace: shop
  resourceVersion: "352"
  uid: adba235f-70ad-4d6d-81d6-55c47ebeac46
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: rollback
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: rollback-dies
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:54Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: rollback-dies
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:54Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:55Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:55Z"
  name: rollback-dies
  namespace: shop
  resourceVersion: "388"
  uid: 656ce6fa-d691-4a91-b2f2-c893f313241c
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: rollback-dies
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:58Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: rolled-back
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:58Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:58Z"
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:58Z"
  name: rolled-back
  namespace: shop
  resourceVersion: "456"
  uid: 4606ea05-6d23-4386-a46c-2ee8b30f46d8
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: rolled-back
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: vanishes
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-12-31T13:52:49Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.toolkit.fluxcd.io/name: vanishes
    helm.toolkit.fluxcd.io/namespace: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:volumeName: {}
    manager: binder
    operation: Update
    time: "2026-12-31T13:52:49Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: binder
    operation: Update
    subresource: status
    time: "2026-12-31T13:52:49Z"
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
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:52:49Z"
  name: vanishes
  namespace: shop
  resourceVersion: "298"
  uid: 811935aa-bcd3-4ff5-9d78-b910a8080f46
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: vanishes
status:
  phase: Bound
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/run: dies-a08bc51f-2
    helmrun.dev/wants: 9d75c8a26bc8338c00822e0c4defcb23
  creationTimestamp: "2026-12-31T13:53:04Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: helmrun.dies
  namespace: shop
  resourceVersion: "503"
  uid: 185c9fa6-3eba-4882-83f8-e0e8e4cb3ebc
spec:
  acquireTime: "2026-12-31T13:53:04.223421Z"
  holderIdentity: ZXILICNE74PD5GA2YWJL4MFWDK
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:04.223421Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/run: finishes-38b44fc5-2
    helmrun.dev/wants: 6371f0925e0cc6d02de03271b4105c7c
  creationTimestamp: "2026-12-31T13:53:04Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: helmrun.finishes
  namespace: shop
  resourceVersion: "508"
  uid: 1c8e64b6-dd65-4632-9dc9-0e331ff1eba0
spec:
  acquireTime: "2026-12-31T13:53:04.687071Z"
  holderIdentity: KZVMJLZC6HBM5W3B3YP2QVDOJ6
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:04.687071Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/run: local-5dd244ab-2
    helmrun.dev/wants: 6295cb85ddaf78e5c134a83703f4411f
  creationTimestamp: "2026-12-31T13:53:04Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: helmrun.local
  namespace: shop
  resourceVersion: "505"
  uid: ce679594-e137-4269-a7d3-ff2dad425aa4
spec:
  acquireTime: "2026-12-31T13:53:04.234884Z"
  holderIdentity: HXW3AGQLZMV2432QXTDJ2FB2RX
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:04.234884Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/rollback-to: "1"
    helmrun.dev/run: local-rollback-a1f3be16-3
    helmrun.dev/wants: e94ea39aff803c272cdd188e66c37658
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/rollback-to: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:05Z"
  name: helmrun.local-rollback
  namespace: shop
  resourceVersion: "534"
  uid: b6bf5d32-bd5f-47e0-bb13-b1867065672e
spec:
  acquireTime: "2026-12-31T13:53:05.982665Z"
  holderIdentity: XFMAP4T3PVDEXT2MDNOT6X573V
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:05.982665Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/run: moved-86c6ff52-2
    helmrun.dev/wants: 0238e6914f822fd758ddbf2dceb14736
  creationTimestamp: "2026-12-31T13:53:04Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: helmrun.moved
  namespace: shop
  resourceVersion: "506"
  uid: 4119651f-594f-4283-b4a2-09a0c896a760
spec:
  acquireTime: "2026-12-31T13:53:04.320342Z"
  holderIdentity: QCWA4I7RMANIYYEAZ2D2OXD3DF
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:04.320342Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/rollback-to: "1"
    helmrun.dev/run: rollback-ad4f65b2-3
    helmrun.dev/wants: 836d1971fa71ebddc671e7ded3206e50
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/rollback-to: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:05Z"
  name: helmrun.rollback
  namespace: shop
  resourceVersion: "518"
  uid: 178bff2e-4ea8-47b5-a8d8-7b17f009fd4b
spec:
  acquireTime: "2026-12-31T13:53:05.233278Z"
  holderIdentity: W4OYPWJJKSKEEH7ZNHGOJNXS7Y
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:05.233278Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/rollback-to: "1"
    helmrun.dev/run: rollback-dies-8dac3b7c-3
    helmrun.dev/wants: bc348f9a8145cd5b9412e771be600d39
  creationTimestamp: "2026-12-31T13:53:06Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/rollback-to: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:06Z"
  name: helmrun.rollback-dies
  namespace: shop
  resourceVersion: "536"
  uid: a1a9963d-1942-4e09-ba61-2e142bda689e
spec:
  acquireTime: "2026-12-31T13:53:06.010392Z"
  holderIdentity: B5DR3NDNOSKTDHP5W3AQOPFHBK
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:06.010392Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/rollback-to: "1"
    helmrun.dev/run: rolled-back-0156aba1-3
    helmrun.dev/wants: b0f37f0dd3654a7e042b5d3f5bda587a
  creationTimestamp: "2026-12-31T13:53:06Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/rollback-to: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:06Z"
  name: helmrun.rolled-back
  namespace: shop
  resourceVersion: "547"
  uid: e2dd048f-af95-4e4a-90c8-1f8bb8fc3ead
spec:
  acquireTime: "2026-12-31T13:53:06.086376Z"
  holderIdentity: V4QYR5JJYKNI7JJVJWRUMLB5VD
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:06.605092Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    helmrun.dev/run: vanishes-e925226a-2
    helmrun.dev/wants: 492c2999774fd07a4fb2f96db9e7666b
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
    app.kubernetes.io/managed-by: helmrun
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helmrun.dev/run: {}
          f:helmrun.dev/wants: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:renewTime: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:05Z"
  name: helmrun.vanishes
  namespace: shop
  resourceVersion: "514"
  uid: 46326059-0689-473b-b3b4-f9da91c839b7
spec:
  acquireTime: "2026-12-31T13:53:05.007867Z"
  holderIdentity: MAH2NIALETQFBBWFANB4KW6KO5
  leaseDurationSeconds: 30
  renewTime: "2026-12-31T13:53:05.007867Z"
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  creationTimestamp: "2026-12-31T13:52:44Z"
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
    time: "2026-12-31T13:52:44Z"
  name: charts
  namespace: shop
  resourceVersion: "234"
  uid: 2df9dd6a-5649-41d6-af6d-0555632a410f
spec:
  interval: 10m
  provider: generic
  url: http://127.0.0.1:45983
status:
  observedGeneration: -1
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  creationTimestamp: "2026-12-31T13:52:47Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 2
  managedFields:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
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
    time: "2026-12-31T13:53:01Z"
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
    time: "2026-12-31T13:53:05Z"
  name: dies
  namespace: shop
  resourceVersion: "527"
  uid: cd0665b2-41e0-4288-8dc4-66b287c92d55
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Attempt 2 is run dies-a08bc51f-2 on engine tekton
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Run dies-a08bc51f-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:48Z"
    message: Helm install succeeded for release shop/dies.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: 'Revision 2: it is pending-upgrade, and 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Run dies-a08bc51f-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:c3187364caf8f50516d7a507ef9431c72e6cc91220e55bd0e37bf8ee5e72c744
    firstDeployed: "2026-12-31T13:52:48Z"
    lastDeployed: "2026-12-31T13:52:48Z"
    name: dies
    namespace: shop
    status: deployed
    version: 1
  inventory:
    entries:
    - id: shop_dies__ConfigMap
      v: v1
    - id: shop_dies__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: install
  lastAttemptedReleaseActionDuration: 117.935419ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 1
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  creationTimestamp: "2026-12-31T13:52:44Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 2
  managedFields:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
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
    time: "2026-12-31T13:53:01Z"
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
    time: "2026-12-31T13:53:05Z"
  name: finishes
  namespace: shop
  resourceVersion: "532"
  uid: 642185f9-05f4-4669-9daf-9040f901b99b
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:01Z"
    message: Attempt 2 is run finishes-38b44fc5-2 on engine tekton
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:01Z"
    message: Run finishes-38b44fc5-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:47Z"
    message: Helm install succeeded for release shop/finishes.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: 'Revision 2: it is pending-upgrade, and 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:53:01Z"
    message: Run finishes-38b44fc5-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:23f4af27b631dbafc9d229d725440fbcd8f9d3d8aec005c08ffd256a6c161e5a
    firstDeployed: "2026-12-31T13:52:46Z"
    lastDeployed: "2026-12-31T13:52:46Z"
    name: finishes
    namespace: shop
    status: deployed
    version: 1
  inventory:
    entries:
    - id: shop_finishes__ConfigMap
      v: v1
    - id: shop_finishes__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: install
  lastAttemptedReleaseActionDuration: 184.406726ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 1
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/engine: local
  creationTimestamp: "2026-12-31T13:52:49Z"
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
          f:message: {}
        f:valuesFrom: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:02Z"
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
    time: "2026-12-31T13:53:05Z"
  name: local
  namespace: shop
  resourceVersion: "525"
  uid: 52a10c51-b5d9-4198-88ff-07d88dccd285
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Attempt 2 is run local-5dd244ab-2 on engine local
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Run local-5dd244ab-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:50Z"
    message: Helm install succeeded for release shop/local.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: 'Revision 2: it is pending-upgrade, and 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Run local-5dd244ab-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:c9112585df145849ca6a98022b0d8ea2b19980b4077fe461da4d01523e942ed7
    firstDeployed: "2026-12-31T13:52:50Z"
    lastDeployed: "2026-12-31T13:52:50Z"
    name: local
    namespace: shop
    status: deployed
    version: 1
  inventory:
    entries:
    - id: shop_local__ConfigMap
      v: v1
    - id: shop_local__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: install
  lastAttemptedReleaseActionDuration: 153.982684ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 1
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/engine: local
    helmrun.dev/rollback: 1@local-rollback-a1f3be16-3
  creationTimestamp: "2026-12-31T13:52:56Z"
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
          f:helmrun.dev/rollback: {}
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
    time: "2026-12-31T13:53:05Z"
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
    time: "2026-12-31T13:53:05Z"
  name: local-rollback
  namespace: shop
  resourceVersion: "523"
  uid: d313697e-99ce-45e3-b76a-7c9507dafe62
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: Attempt 3 is run local-rollback-a1f3be16-3 on engine local
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: Run local-rollback-a1f3be16-3 is under way, as a rollback to revision
      1 was asked for
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:58Z"
    message: 'Revision 2: 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Running
    status: "True"
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:52:57Z"
    message: Helm upgrade succeeded for release shop/local-rollback.v2 with chart
      app@1.1.0
    observedGeneration: 2
    reason: UpgradeSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: Run local-rollback-a1f3be16-3 is under way, as a rollback to revision
      1 was asked for
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: upgrade
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.1.0
    configDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
    digest: sha256:499e8b7f58044a54d222e3cc368d528af5a6c3e7d6f75885b8a8a71d7f70245b
    firstDeployed: "2026-12-31T13:52:57Z"
    lastDeployed: "2026-12-31T13:52:58Z"
    name: local-rollback
    namespace: shop
    status: deployed
    version: 2
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:f49932533cc01a639bda4685dfee96bb9aee9ba98abfbd579d991d4282505ada
    firstDeployed: "2026-12-31T13:52:57Z"
    lastDeployed: "2026-12-31T13:52:57Z"
    name: local-rollback
    namespace: shop
    status: superseded
    version: 1
  inventory:
    entries:
    - id: shop_local-rollback__ConfigMap
      v: v1
    - id: shop_local-rollback__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: upgrade
  lastAttemptedReleaseActionDuration: 166.960087ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 2
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/engine: local
  creationTimestamp: "2026-12-31T13:52:50Z"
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
          f:message: {}
        f:valuesFrom: {}
    manager: helmrun
    operation: Update
    time: "2026-12-31T13:53:02Z"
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
    time: "2026-12-31T13:53:05Z"
  name: moved
  namespace: shop
  resourceVersion: "524"
  uid: d7d5c576-bb71-45af-b614-4a7602c40dfe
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:03Z"
    message: Attempt 2 is run moved-86c6ff52-2 on engine local
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:03Z"
    message: Run moved-86c6ff52-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:51Z"
    message: Helm install succeeded for release shop/moved.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: 'Revision 2: it is pending-upgrade, and 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:53:03Z"
    message: Run moved-86c6ff52-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:1e0a17f838ae636eda6538400cc050a93d4e67e7e01a74bfa643a363593dae2e
    firstDeployed: "2026-12-31T13:52:51Z"
    lastDeployed: "2026-12-31T13:52:51Z"
    name: moved
    namespace: shop
    status: deployed
    version: 1
  inventory:
    entries:
    - id: shop_moved__ConfigMap
      v: v1
    - id: shop_moved__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: install
  lastAttemptedReleaseActionDuration: 106.686891ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 1
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/rollback: 1@rollback-ad4f65b2-3
  creationTimestamp: "2026-12-31T13:52:51Z"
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
          f:helmrun.dev/rollback: {}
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
    time: "2026-12-31T13:53:03Z"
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
    time: "2026-12-31T13:53:06Z"
  name: rollback
  namespace: shop
  resourceVersion: "542"
  uid: 726ebac7-9128-4474-a6ef-86bd97abb098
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:03Z"
    message: Attempt 3 is run rollback-ad4f65b2-3 on engine tekton
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:03Z"
    message: Run rollback-ad4f65b2-3 is under way, as a rollback to revision 1 was
      asked for
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:52Z"
    message: Helm upgrade succeeded for release shop/rollback.v2 with chart app@1.1.0
    observedGeneration: 2
    reason: UpgradeSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:06Z"
    message: 'Revision 3: it is pending-rollback, and 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:53:03Z"
    message: Run rollback-ad4f65b2-3 is under way, as a rollback to revision 1 was
      asked for
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: upgrade
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.1.0
    configDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
    digest: sha256:1d3fbedcc9cdd80197f79b7ffe824c96f95f9f0268775cb8a2d23606b4879fd9
    firstDeployed: "2026-12-31T13:52:52Z"
    lastDeployed: "2026-12-31T13:52:53Z"
    name: rollback
    namespace: shop
    status: deployed
    version: 2
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:cdfdb1a3d9a63848de3ff82211d386ae07b235093d25db5a19b3790f85fef6ac
    firstDeployed: "2026-12-31T13:52:52Z"
    lastDeployed: "2026-12-31T13:52:52Z"
    name: rollback
    namespace: shop
    status: superseded
    version: 1
  inventory:
    entries:
    - id: shop_rollback__ConfigMap
      v: v1
    - id: shop_rollback__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: upgrade
  lastAttemptedReleaseActionDuration: 165.330623ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 2
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/rollback: 1@rollback-dies-8dac3b7c-3
  creationTimestamp: "2026-12-31T13:52:54Z"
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
          f:helmrun.dev/rollback: {}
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
    time: "2026-12-31T13:53:04Z"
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
    time: "2026-12-31T13:53:04Z"
  name: rollback-dies
  namespace: shop
  resourceVersion: "510"
  uid: d14813b0-9ac6-4c28-aeac-ee763f0d66d8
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:04Z"
    message: Attempt 3 is run rollback-dies-8dac3b7c-3 on engine tekton
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:04Z"
    message: Run rollback-dies-8dac3b7c-3 is under way, as a rollback to revision
      1 was asked for
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:55Z"
    message: Helm upgrade succeeded for release shop/rollback-dies.v2 with chart app@1.1.0
    observedGeneration: 2
    reason: UpgradeSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:52:56Z"
    message: 'Revision 2: 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Running
    status: "True"
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:53:04Z"
    message: Run rollback-dies-8dac3b7c-3 is under way, as a rollback to revision
      1 was asked for
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: upgrade
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.1.0
    configDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
    digest: sha256:0cd177838403a550b9fefeb1ffb7281d16bbf482963b6ade155d279c02aaf48b
    firstDeployed: "2026-12-31T13:52:54Z"
    lastDeployed: "2026-12-31T13:52:56Z"
    name: rollback-dies
    namespace: shop
    status: deployed
    version: 2
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:b3c7e542cc74adb5bf3f5da5ec76f63ad062f756c374559feb3ef66272112d0f
    firstDeployed: "2026-12-31T13:52:54Z"
    lastDeployed: "2026-12-31T13:52:54Z"
    name: rollback-dies
    namespace: shop
    status: superseded
    version: 1
  inventory:
    entries:
    - id: shop_rollback-dies__ConfigMap
      v: v1
    - id: shop_rollback-dies__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: upgrade
  lastAttemptedReleaseActionDuration: 181.616479ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 2
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    helmrun.dev/engine: local
    helmrun.dev/rollback: 1@rolled-back-0156aba1-3
  creationTimestamp: "2026-12-31T13:52:58Z"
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
          f:helmrun.dev/rollback: {}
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
    time: "2026-12-31T13:53:05Z"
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
    time: "2026-12-31T13:53:06Z"
  name: rolled-back
  namespace: shop
  resourceVersion: "548"
  uid: a246b2fd-dc9c-4b21-89fb-c4413f91c833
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:06Z"
    message: Attempt 3 is run rolled-back-0156aba1-3 on engine local
    observedGeneration: 2
    reason: Succeeded
    status: "True"
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:06Z"
    message: 'Release shop/rolled-back is held at revision 3, a rollback to revision
      1 by run rolled-back-0156aba1-3. To lift the hold, change the chart, values
      or post-renderers, or run: helmrun resume rolled-back -n shop'
    observedGeneration: 2
    reason: Held
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:58Z"
    message: Helm upgrade succeeded for release shop/rolled-back.v2 with chart app@1.1.0
    observedGeneration: 2
    reason: UpgradeSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:06Z"
    message: 'Revision 3: its objects have not been looked at yet'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:53:06Z"
    message: 'Helm rollback succeeded for release shop/rolled-back.v3 with chart app@1.0.0:
      back to revision 1'
    observedGeneration: 2
    reason: RollbackSucceeded
    status: "True"
    type: Remediated
  - lastTransitionTime: "2026-12-31T13:53:06Z"
    message: 'Release shop/rolled-back is held at revision 3, a rollback to revision
      1 by run rolled-back-0156aba1-3. To lift the hold, change the chart, values
      or post-renderers, or run: helmrun resume rolled-back -n shop'
    observedGeneration: 2
    reason: Held
    status: "True"
    type: Stalled
  history:
  - action: rollback
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:61453daaa907022d0f74f1951aff0b5756c8fd526fdb236809920162bad727c1
    firstDeployed: "2026-12-31T13:52:58Z"
    lastDeployed: "2026-12-31T13:53:06Z"
    name: rolled-back
    namespace: shop
    status: deployed
    version: 3
  - action: upgrade
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.1.0
    configDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
    digest: sha256:46ec121bf6355911cb90eb4cbcb3e1bc46cce222b32e7b026f309ea00014f8a0
    firstDeployed: "2026-12-31T13:52:58Z"
    lastDeployed: "2026-12-31T13:52:59Z"
    name: rolled-back
    namespace: shop
    status: superseded
    version: 2
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:72495478f39fbc9e190bd061ef99740a0eecd96503e79abd638d9ac547249047
    firstDeployed: "2026-12-31T13:52:58Z"
    lastDeployed: "2026-12-31T13:52:58Z"
    name: rolled-back
    namespace: shop
    status: superseded
    version: 1
  inventory:
    entries:
    - id: shop_rolled-back__ConfigMap
      v: v1
    - id: shop_rolled-back__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: upgrade
  lastAttemptedReleaseActionDuration: 151.779686ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 2
  storageNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  creationTimestamp: "2026-12-31T13:52:48Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 2
  managedFields:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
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
    time: "2026-12-31T13:53:02Z"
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
    time: "2026-12-31T13:53:06Z"
  name: vanishes
  namespace: shop
  resourceVersion: "535"
  uid: 2c6c9f04-b4f9-47ec-b715-0fe8ed9dfa29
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
    message: second
  valuesFrom:
  - kind: Secret
    name: login
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Attempt 2 is run vanishes-e925226a-2 on engine tekton
    observedGeneration: 2
    reason: Running
    status: Unknown
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Run vanishes-e925226a-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-31T13:53:06Z"
    message: 'Revision 2: it is pending-upgrade, and 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  - lastTransitionTime: "2026-12-31T13:52:49Z"
    message: Helm install succeeded for release shop/vanishes.v1 with chart app@1.0.0
    observedGeneration: 1
    reason: InstallSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    message: Run vanishes-e925226a-2 is under way, as the chart has changed
    observedGeneration: 2
    reason: Progressing
    status: "True"
    type: Reconciling
  history:
  - action: install
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:cf8ea044a86954be34307e33ed36d0b797856b7c230c63a179fd2056f31e3d12
    digest: sha256:a0da96471829e3be2095bbe8c1dfa699f3d7de98f5fb3f0570e5e9156bcf82c8
    firstDeployed: "2026-12-31T13:52:49Z"
    lastDeployed: "2026-12-31T13:52:49Z"
    name: vanishes
    namespace: shop
    status: deployed
    version: 1
  inventory:
    entries:
    - id: shop_vanishes__ConfigMap
      v: v1
    - id: shop_vanishes__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: install
  lastAttemptedReleaseActionDuration: 107.307943ms
  lastAttemptedRevision: 1.1.0
  observedGeneration: 1
  storageNamespace: shop
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:47Z"
  generation: 3
  labels:
    helmrun.dev/name: dies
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
    time: "2026-12-31T13:52:47Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:48Z"
  name: dies-a08bc51f-1
  namespace: shop
  resourceVersion: "273"
  uid: 2da8152b-a123-4ab3-9458-e2dd6c3c499e
spec:
  params:
  - name: helmrelease
    value: shop/dies
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: dies-a08bc51f-1
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:48Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:53:02Z"
  generation: 2
  labels:
    helmrun.dev/name: dies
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
    time: "2026-12-31T13:53:02Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:53:02Z"
  name: dies-a08bc51f-2
  namespace: shop
  resourceVersion: "481"
  uid: 7553be02-46b6-4cc4-9494-85488ffb8562
spec:
  params:
  - name: helmrelease
    value: shop/dies
  - name: source-revision
    value: 1.1.0@sha256:c724c121a3b1c6dd4183291fb0217e28dd670e0c1f78f48447637d82928a0542
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: dies-a08bc51f-2
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    reason: Running
    status: Unknown
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:45Z"
  generation: 3
  labels:
    helmrun.dev/name: finishes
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
    time: "2026-12-31T13:52:45Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:47Z"
  name: finishes-38b44fc5-1
  namespace: shop
  resourceVersion: "251"
  uid: e8629231-92c9-44cd-89d5-e63f4a3b72f4
spec:
  params:
  - name: helmrelease
    value: shop/finishes
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: finishes-38b44fc5-1
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:47Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:53:01Z"
  generation: 2
  labels:
    helmrun.dev/name: finishes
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
    time: "2026-12-31T13:53:01Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:53:01Z"
  name: finishes-38b44fc5-2
  namespace: shop
  resourceVersion: "476"
  uid: 7338de0c-7177-453d-b398-ee039ad90cb1
spec:
  params:
  - name: helmrelease
    value: shop/finishes
  - name: source-revision
    value: 1.1.0@sha256:c724c121a3b1c6dd4183291fb0217e28dd670e0c1f78f48447637d82928a0542
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: finishes-38b44fc5-2
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:01Z"
    reason: Running
    status: Unknown
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:50Z"
  generation: 3
  labels:
    helmrun.dev/name: moved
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
    time: "2026-12-31T13:52:50Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:51Z"
  name: moved-86c6ff52-1
  namespace: shop
  resourceVersion: "331"
  uid: 0dc51b17-1daa-44a5-afac-1f1b3fd5412a
spec:
  params:
  - name: helmrelease
    value: shop/moved
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: moved-86c6ff52-1
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:51Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:51Z"
  generation: 3
  labels:
    helmrun.dev/name: rollback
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
    time: "2026-12-31T13:52:51Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:52Z"
  name: rollback-ad4f65b2-1
  namespace: shop
  resourceVersion: "350"
  uid: f9a51c8e-b9e9-40c3-899a-c14af0bafd15
spec:
  params:
  - name: helmrelease
    value: shop/rollback
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: rollback-ad4f65b2-1
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:52Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:53Z"
  generation: 3
  labels:
    helmrun.dev/name: rollback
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
    time: "2026-12-31T13:52:53Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:54Z"
  name: rollback-ad4f65b2-2
  namespace: shop
  resourceVersion: "369"
  uid: cdcbad01-25f2-43ee-b64c-d7aaa9be8d3b
spec:
  params:
  - name: helmrelease
    value: shop/rollback
  - name: source-revision
    value: 1.1.0@sha256:c724c121a3b1c6dd4183291fb0217e28dd670e0c1f78f48447637d82928a0542
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: rollback-ad4f65b2-2
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:54Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:53:03Z"
  generation: 2
  labels:
    helmrun.dev/name: rollback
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
    time: "2026-12-31T13:53:03Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:53:04Z"
  name: rollback-ad4f65b2-3
  namespace: shop
  resourceVersion: "502"
  uid: 8a6e7a55-58aa-4b2a-bec2-71d5ce0a68e3
spec:
  params:
  - name: helmrelease
    value: shop/rollback
  - name: revision
    value: "1"
  pipelineRef:
    name: helm-rollback
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: rollback-ad4f65b2-3
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:03Z"
    reason: Running
    status: Unknown
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:54Z"
  generation: 3
  labels:
    helmrun.dev/name: rollback-dies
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
    time: "2026-12-31T13:52:54Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:55Z"
  name: rollback-dies-8dac3b7c-1
  namespace: shop
  resourceVersion: "386"
  uid: d3b75849-a031-4eb3-8e86-977a996159f8
spec:
  params:
  - name: helmrelease
    value: shop/rollback-dies
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: rollback-dies-8dac3b7c-1
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:55Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:55Z"
  generation: 3
  labels:
    helmrun.dev/name: rollback-dies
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
    time: "2026-12-31T13:52:55Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:56Z"
  name: rollback-dies-8dac3b7c-2
  namespace: shop
  resourceVersion: "405"
  uid: cbe7150d-5f2f-49b5-94fd-ea7b74512321
spec:
  params:
  - name: helmrelease
    value: shop/rollback-dies
  - name: source-revision
    value: 1.1.0@sha256:c724c121a3b1c6dd4183291fb0217e28dd670e0c1f78f48447637d82928a0542
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: rollback-dies-8dac3b7c-2
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:56Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:53:04Z"
  generation: 2
  labels:
    helmrun.dev/name: rollback-dies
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
    time: "2026-12-31T13:53:04Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:53:05Z"
  name: rollback-dies-8dac3b7c-3
  namespace: shop
  resourceVersion: "516"
  uid: f092cb16-7c58-4d8b-85cf-bb0dde4749d2
spec:
  params:
  - name: helmrelease
    value: shop/rollback-dies
  - name: revision
    value: "1"
  pipelineRef:
    name: helm-rollback
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: rollback-dies-8dac3b7c-3
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    reason: Running
    status: Unknown
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:52:48Z"
  generation: 3
  labels:
    helmrun.dev/name: vanishes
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
    time: "2026-12-31T13:52:48Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:52:49Z"
  name: vanishes-e925226a-1
  namespace: shop
  resourceVersion: "296"
  uid: 2eb96ec2-a48f-4e8d-b401-60e2c2b0f6f0
spec:
  params:
  - name: helmrelease
    value: shop/vanishes
  - name: source-revision
    value: 1.0.0@sha256:94b66848931c5c63610df11a640878d2e94f7ed4a08757cf0bdf30ecb88778d5
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: vanishes-e925226a-1
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:52:49Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:53:02Z"
  generation: 2
  labels:
    helmrun.dev/name: vanishes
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
    time: "2026-12-31T13:53:02Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:53:02Z"
  name: vanishes-e925226a-2
  namespace: shop
  resourceVersion: "487"
  uid: c8742f12-f36e-4f36-a617-346d1abd0e03
spec:
  params:
  - name: helmrelease
    value: shop/vanishes
  - name: source-revision
    value: 1.1.0@sha256:c724c121a3b1c6dd4183291fb0217e28dd670e0c1f78f48447637d82928a0542
  pipelineRef:
    name: helm-release
  taskRunTemplate:
    podTemplate:
      env:
      - name: HELMRUN_RUN
        value: vanishes-e925226a-2
    serviceAccountName: helmrun-runner
  timeouts:
    pipeline: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-31T13:53:02Z"
    reason: Running
    status: Unknown
    type: Succeeded
