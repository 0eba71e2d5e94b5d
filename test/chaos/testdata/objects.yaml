{{- $round := .Values.message }}
# Objects that every revision changes, and objects that only this round has.
{{- range list "shared-1" "shared-2" "shared-3" (print $round "-1") (print $round "-2") }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ . }}, labels: {role: object}}
data: {round: {{ $round }}}
{{- end }}
# Protected objects: one that only an uninstall drops, and one that the rollback drops too.
{{- range eq $round "second" | ternary (list "data" "extra") (list "data") }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ . }}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
{{- end }}
---
# Ready once the test adds the key open.
apiVersion: v1
kind: ConfigMap
metadata: {name: gate, labels: {role: object}}
data: {round: {{ $round }}, gate: "yes"}
---
# Helm does not replace a hook with this policy, so one that a kill leaves is in the next attempt's way.
apiVersion: v1
kind: ConfigMap
metadata:
  name: before
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback,pre-delete
    helm.sh/hook-delete-policy: hook-succeeded
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: after
  annotations: {helm.sh/hook: "post-install,post-upgrade,post-rollback"}
data: {round: {{ $round }}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: farewell
  annotations: {helm.sh/hook: post-delete}
