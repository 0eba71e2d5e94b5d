apiVersion: v1
data:
  message: second
  version: 1.1.0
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
    time: "2026-12-31T13:53:07Z"
  name: finishes
  namespace: shop
  resourceVersion: "553"
  uid: c0e1762f-cd50-4ca3-8084-a8bb5570c1fe
---
apiVersion: v1
data:
  message: first
  version: 1.0.0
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
    time: "2026-12-31T13:53:07Z"
  name: rollback
  namespace: shop
  resourceVersion: "552"
  uid: 5544b7c5-1832-4de5-83d1-dd1ce548c990
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVhYUHFOaEQ5SzU3dHF5SFkzSkRpbVQ0RVdqNXVia2pEVFd6czB1a0lTZGk2ckNYVmtnbjRUdjU3UitaQ3Y5dEpYL29tbmRuZHMwYzZ1NTlCa3BKREJGc2hoU200QVIrRTNDcUlQc05XVk1iK3hMaEdkZVFNSWdoNzRhQVRoSjErOEJUMG8rc3dlamZvM3ZTSGcxNHd1SG1YZ1E5STNwakFPSExiaHJZWFF5dWhyVkFTSXBoTFl3bWlSMVdwWFJENFlDeXh0WUVJVEsxNVpUampERjU5b0FXcHJHdTQ1Sll3WW9rN2Y1RkZ0QVlmOXJ3eXA2cEJ0OWZ0Z1E5RWkvZ0M3a05YQmhYZFFTUnJSQjhzTHpVU3l3MUVQMXhxWGNBcmlrU1UzU01wMGJYZE1rSzZHdW00akk4MHhQM21rOHJacCsvdVNJaDE5cTNLbjZjdDNyQnBYTE5KdHQvTVlwczlMMHlhb0IyWEFiTHBaSmV1bHNWRHJ2TDU5THJZSk0rRCtjemV6TWZYSDdQa2dPbHFnUjkyTFo1dlY3MDcyaDloMnFpNytYaFVwT0VDYVgreDJJUkxwSTNLaytBOXBzbHlSVXZzWmMvRE9nMWpOaGEzT1Mzalp0T1BqMmtZTnc5aWRFUEwrTUNTdUdHemU4ZlZzT253bUNZTUg4VHRZUm5pY1B1b3ZvRlgvNi9VSzdrVmVVbjBHMTdnTVJ6V1dZbnlLWm04L0JmRjJYVFNTNTlheFdHMmV0K1FaRmc3RmZ4NFd6K0dSVUhsWTMzaEZxT3Y1N05Kc09rdmNUNExoazc5Sm9rYkdrNWs5cVJ5M2pmNUI4eUt6U3hHZXJ5MjJXclJPT1h6MlV0T1YvR2VUVStjOFBxakQzdUN0Yk9CYzVjeEpIZFBVWEJFNVN4amFNRkxjamJOVnFDTGRCZm55dmFWZnAvWVRoVDRvSWt4TDZweXZ1Y0g0dnpkVVpLN2lpV1JZc3VOaFFnNm5jNWFmdVY5VkhWRmVlUVJyYS8rN2cvVzhsYy9SOTQrV0V2M0pkRmFldDRYOHNocnVSMnlQOGUxczdDV095Rlo1STNiZ3ZkRXIrVjVqTnA4SkJ1T3BqMTZYc0d4N0ZxbGNDZHNkNHYxZ2JLdVVGZk9JWTdndEVIK05kUm80Z1NaUW1rWCs4ZnNmOVo5bWJ3L2F6NEorZDVCeG5KcFk0VjF5Y2N1NDM4WFpUU25MUitobEJ0enJ4Zy84WGU4SlNjc3FZVGxENUp5QjFYY3ROclBEVmI4NTVvYmU3NTZuckdxYXY4MG1JcTEvTzErQzN5NE5PUDJaS0UwdlA0U0FBRC8vNnZvTG1Ua0JRQUE=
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
    time: "2026-12-31T13:53:07Z"
  name: sh.helm.release.v1.finishes.v1
  namespace: shop
  resourceVersion: "554"
  uid: 47356b8e-80f3-4f7c-9504-a3a7008404d2
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVgzUGl0aGY5S2g3OVhnM0JjaUNMWjM0UGdaWS9tdzFwMkdCamwwNUhTTUxXY2kycGxrekFPL251SFptRi90OU8rOUkzNmN5NTk5d2pIZWt6a3FUa0tFSTdJWVVwdUVFK0VuS25VUFFaN1VSbDdJK01hMUFuemxDRWNBOFBPZ0h1aE1GTEVFWjlITjBPdW5maGNOQUxCbmUzR2ZJUmtLOFdoRkd2MyswRitEWjhoL3VPenpodzJ6TGJqYUdWMEZZb2lTSzAwbmxGR1Blb0tyVWpJUjhaUzJ4dFVJU3VDbTgrb2dXcHJKdTI1Sll3WW9sYmYvRkV0RVkrT3ZES25Ic0czYURiUXo0aVdzUlg4SUJkRzFCMGp5SlpBL2pJOGxJRHNkeWc2UHRycnl0NFE0R0lzbnNpSmJpaFcwV1Vya2M2THVNVHhYRFlmbEk1Ky9UdEE4RlFaOStvZkRWdDhZWk40NXBOc3NOMkZ0dHN0VEJwQW5aY0JzQ21rMzI2WGhaUHVjcm4wMzZ4VFZhRCtjemV6Y2Y5ajFseWhIUzlnQS83RnM5MzY5NEREVWVRTnVwaFBoNFZLVjRBRFJlTExWNENiVlNlQk84aFRaWnJXa0l2V3czckZNZHNMTzV6V3NiTk5veFBLWTZiSnpHNm8yVjhaRW5jc05tajAycllkSGhLRXdaUDR2NjR4RERjUGF2L296Zi96OXdydVJONVNmUS9PSUZuUEt5ekV1UkxNbm45TjQ2ejZhU1h2clNPY2JaKzM1QmtXRHNYL0hSZlArT2lvUEs1dm1xTDBidjViQkpzd3lYTVo4SFF1ZDhtY1VQeFJHWXZLdWVoeVQ5QVZteG5NZEJUMzJiclJlT2N6MmV2T1YzSEJ6WTlhNkszSDN4MElGQzdHTGgwR1VOeWR4UUZCMUF1TW9ZV3ZDU1gwT3dFT0tiYnVGUzJwL1RiUXNPcGtnejVTQk5qWGxYbFlzK1B4TVc3b3lSM0xVc2l4WTRiaXlMVTZYUTI4bi9lUjFWWGxFY2UwZnJtcnk1aEkzOEpkT1FkZ28xMGR4SnRwT2Q5VVkrOHM3aUREaGRpK3hvMmNpOGtpN3h4Mi9HUjZJMjhQS1MyQVpBdEI5TXVQYS9nVUhhdFVyQVh0cnVEK2toWlY2Z2JsNUhJdTN3Z2YwczFtamhIcGxEYWNYOWYvWFhqMTdmM1I5Tm5JOTg1eUZndWJheWdMdm5ZVmZ6bnBvem10TlVqbEhKakhoWGpaLzJPdCtTRUpaV3cvRWxTN3FDS205YjdaY0NLLzFSell5OWJ6ek5XVmUybEJsT3hrYi8rNGJDUHJzTzR4QlZLbzdlZkF3QUEvLzlyWjhIVDR3VUFBQT09
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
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
    modifiedAt: "1798725188"
    name: finishes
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
    time: "2026-12-31T13:53:08Z"
  name: sh.helm.release.v1.finishes.v2
  namespace: shop
  resourceVersion: "556"
  uid: b72c39b0-f70d-46d2-9eb0-759cfa3f032d
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhTVVhYUGlOaGZIdjRwSHo2MGhXQ3drZU9hNUNMUzhiRGFrWVlPTlhUb2RXUksybG1OSnRXUUMzc2wzNzhnczlMMDc3VTN2cERQbm5QLzVTWC9wTTVLazVDaEVsUUxJQ04wakh3bTVVeWo4akhhaU12Wkh4aldvRTJjb1JMaUhoNTBBZC9yQlM5QVBCemdjNE82N1lOQzd3OFBldXhUNUNNalhDdnJkMjBGdkZOemg0ZEFWTUE3Y3RxbnR4dEJLYUN1VVJDRmE2N3dpakh0VWxkb2xJUjhaUzJ4dFVJaE1yWGxsT09NTXZmbUlGcVN5YnVDU1c4S0lKVzc5Qll0b2pYeDA0SlU1ZHcyNlFiZUhmRVMwaUs3QkEzWnRRTkU5Q21VTjRDUExTdzNFY29QQzc2Kzlyc0ViQ2tTVTNSTXB3WTNkS3FKa005WlJHWjBvaGtQMlNlWHMwN2NQQkVPZGZxUHk5YXlOTjJ3VzFXeWFIcko1Wk5QMTBpUXgyRWtaQUp0Tjk4bG1WVHpsS2wvTUJrVVdyNGVMdWIxZFRBWWYwL2dJeVdZSkgvWnRQTjl0ZWcrMFA0YWtVUStMeWJoSThCSm9mN25NOEFwb28vSTRlQTlKdk5yUUVucnBlbFFuT0dJVGNaL1RNbXF5Zm5SS2NOUThpZkV0TGFNamk2T0d6UitkVnNObW8xTVNNM2dTOThjVmh0SHVXZjBmdmZsL1JxL2tUdVFsMGYvZ0JKN3hxRTVMa0MveDlQWGZFS2V6YVM5NWFZbHh1bm5ma0hoVU93cCt1cStmY1ZGUStWeGZ0Y1g0YmpHZkJsbC9CWXQ1TUhMMFdSdzFGRTlsK3FKeTNqZjVCMGlMYkI0QlBRMXN1bGsyam53eGY4M3BKanF3MlZrVHZmM2dvd09CMnRuQXVjc1lrcnVqS0RpQWNwWXh0T0FsdVpobUo4Qmx1bzF6Wlh0S3Z5MDBuQ3JKa0k4ME1lWlZWYzc0L0VpY3dUdEtjdGV5SkZMc3VMRW9SSjFPWnl2LzUzMVVkVVY1NkJHdGIvN3FFcmJ5RjBPSDNpSFlTbmNuNFZaNjNoZjEwRHVMdTlEaGt0aStocTNjQzhsQ2I5SjJmQ1I2S3k4UHFXMEFKT05nMnFYbkZSektybFVLOXNKMmQxQWZLZXNLZGVNOEVucVhQK1NycVVZVFIyUUtwVjN1NzZ2L0h2ejY5djRJZlFiNXpvV001ZEpHQ3VxU1QxekZmdzVsTktldEhxR1VHL09vR0QvcmQ3d1ZKeXl1aE9WUGtuSVhxcmhwMlM4RFZ2eW5taHQ3MlhxZXNhcHFMeldZaWEzODlRK0hmWFFkeGptdVVCcTkvUndBQVAvL0tEQlptK1lGQUFBPQ==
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
    time: "2026-12-31T13:53:08Z"
  name: sh.helm.release.v1.rollback.v2
  namespace: shop
  resourceVersion: "555"
  uid: 6e17be5b-6f22-433c-adfb-7d5de4b1a5b9
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzhSVVRXL2pOaEQ5SzhMMEtqc1NIU2RyQVQzRWJ2MngyVGlOTjVFczFVVkJVYlRFOVloVVJjcXh0Y2gvTDZqRTd2Y1c3V1Z2NU1QTXZIbWNOL3dNa3BZY0FxZ1ZZa3JaRGx3UWNxc2crQXhiVVd2emM4WXJWRWVlUVFERUkxYzluL1FHL3FNL0NJWWtHSkwrcFQvMDNwRXI3eklCRjVCK01XRVFlTVArMWVYbyt0cjN5TkFtWkJ5NTZVSzdpMmExcUl4UUVnSll2VFhrR09YNDRJSTIxRFFhQWpqWGYzR0JGYlEydHRlU0c1cFJRKzM1VFJHdEtuQmh6MnY5V3REdmUzMFBYS0NWQ00vZ250Z3lxTmdPQXRrZ3VtQjRXU0UxWEVQdzQ3bldHYnhnU0VYWlA5SVNiY2NkSThUcmNSV1c0WkVSM0tlZlZKNTkrdjZXRW15UzcxVCtOT3Z3TnB1RlRUWk45dWs4Tk1uVFVzY1Jta25wWXphYjd1TDFxcmpQVmI2WURZczBlcnBhek0zMVlqTDhtRVFIak5kTC9MRHI4SHk3OW03WllJeHhxMjRYazNFUmt5V3l3WEtaa2hXeVZ1V1IveDdqYUxWbUpYckowNmlKU1poTnhFM095ckJOQitFeEptRjdMOGJYckF3UFdSUzIyZnpPY3JYWmJIU01vd3p2eGMxaFJYQzBmVkRmd292N2QrcVYzSXE4cE5WL2VJRUhNbXFTRXVWak5IMytQNHFUMmRTTEh6dkZKRm0vYjJrMGFxd0tmcnhwSGtoUk1QblFuTG5GK04xaVB2WFR3UW9YYzM5azFhZFIyREl5bGNtanl2bEE1eDh3S2RKNWlPdzROTWw2MlZybGkvbHp6dGJoUHB1OWNzTExUeTdzS1RiV0J0WmRXdFBjUGtYQkVaVzFqR1lGTCtuSk5GdUJOdEplckN1N1YvcGpZcmRNNEVKRnRYNVd0YlU4UDlDeVF0NVRrdHVLSlpWaXk3V0JBSHE5M2taKzQzeFVUYzE0NE5DcXV2aW5HV3prYjM0T25MMi9rWFlrd1VZNnpodDU0SFRjRnRtZjRycGQyTWlka0ZuZ1RMcUNkN1RheU5NYWRmbElVNDY2T3pwT3diSHNHNlZ3SjB4L2k4MkJaWDJoTHF4REF1ZjBlZnhycUs2b0ZhUUxWZG5ZUDJkL1dmZDU4LzZxK1ZYSUR4YlNoa3NUS214S1ByRVpYMTJVcmpqcitDaGpYT3M3bGZGWC9wNno0alNMYW1INHZXVGNRalhYbmZaVGd6WC9wZUhhbks2T280MnF1NW42TTdHUnYvL2ZCaTZjbTRFQWJEZnc4bXNBQUFELy95YktyQS9mQlFBQQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T13:53:05Z"
  labels:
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
    modifiedAt: "1798725188"
    name: rollback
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
    time: "2026-12-31T13:53:08Z"
  name: sh.helm.release.v1.rollback.v3
  namespace: shop
  resourceVersion: "557"
  uid: 7d7120cd-c3b1-433b-8f50-3a25ec1411a2
type: helm.sh/release.v1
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
    time: "2026-12-31T13:53:08Z"
  name: finishes
  namespace: shop
  resourceVersion: "565"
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
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    message: Attempt 2 is run finishes-38b44fc5-2 on engine tekton
    observedGeneration: 2
    reason: Succeeded
    status: "True"
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    message: Helm upgrade succeeded for release shop/finishes.v2 with chart app@1.1.0
    observedGeneration: 2
    reason: UpgradeSucceeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T13:52:47Z"
    message: Helm upgrade succeeded for release shop/finishes.v2 with chart app@1.1.0
    observedGeneration: 2
    reason: UpgradeSucceeded
    status: "True"
    type: Released
  - lastTransitionTime: "2026-12-31T13:53:05Z"
    message: 'Revision 2: it is pending-upgrade, and 2 of 2 objects are ready'
    observedGeneration: 2
    reason: Checking
    status: Unknown
    type: Healthy
  history:
  - action: upgrade
    apiVersion: helmrun.dev/v1
    chartName: app
    chartVersion: 1.1.0
    configDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
    digest: sha256:ac834d8f8d5eb8c81048611dca1f63dc41074982b9af29155d57a1ffe5162d36
    firstDeployed: "2026-12-31T13:52:46Z"
    lastDeployed: "2026-12-31T13:53:05Z"
    name: finishes
    namespace: shop
    status: deployed
    version: 2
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
    status: superseded
    version: 1
  inventory:
    entries:
    - id: shop_finishes__ConfigMap
      v: v1
    - id: shop_finishes__PersistentVolumeClaim
      v: v1
  lastAttemptedConfigDigest: sha256:31981b840277b8bd74d374c673c651109b882fbd46345f97926735b9f4e6d465
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: upgrade
  lastAttemptedReleaseActionDuration: 3.240890473s
  lastAttemptedRevision: 1.1.0
  observedGeneration: 2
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
    time: "2026-12-31T13:53:08Z"
  name: rollback
  namespace: shop
  resourceVersion: "560"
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
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    message: Attempt 3 is run rollback-ad4f65b2-3 on engine tekton
    observedGeneration: 2
    reason: Succeeded
    status: "True"
    type: LastRun
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    message: 'Release shop/rollback is held at revision 3, a rollback to revision
      1 by run rollback-ad4f65b2-3. To lift the hold, change the chart, values or
      post-renderers, or run: helmrun resume rollback -n shop'
    observedGeneration: 2
    reason: Held
    status: "False"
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
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    message: 'Helm rollback succeeded for release shop/rollback.v3 with chart app@1.0.0:
      back to revision 1'
    observedGeneration: 2
    reason: RollbackSucceeded
    status: "True"
    type: Remediated
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    message: 'Release shop/rollback is held at revision 3, a rollback to revision
      1 by run rollback-ad4f65b2-3. To lift the hold, change the chart, values or
      post-renderers, or run: helmrun resume rollback -n shop'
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
    digest: sha256:3b79c7d1ee8f6397a53f31741908699cc079f0c4d1060dc69c0430f71fd33293
    firstDeployed: "2026-12-31T13:52:52Z"
    lastDeployed: "2026-12-31T13:53:05Z"
    name: rollback
    namespace: shop
    status: deployed
    version: 3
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
    status: superseded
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
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:53:01Z"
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
    time: "2026-12-31T13:53:01Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:53:08Z"
  name: finishes-38b44fc5-2
  namespace: shop
  resourceVersion: "568"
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
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  creationTimestamp: "2026-12-31T13:53:03Z"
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
    time: "2026-12-31T13:53:03Z"
  - apiVersion: tekton.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions: {}
    manager: tekton
    operation: Update
    time: "2026-12-31T13:53:08Z"
  name: rollback-ad4f65b2-3
  namespace: shop
  resourceVersion: "564"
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
  - lastTransitionTime: "2026-12-31T13:53:08Z"
    reason: Succeeded
    status: "True"
    type: Succeeded
