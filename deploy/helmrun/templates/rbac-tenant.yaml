# What a release may do in its own namespace, unless that is trusted. The controller binds it there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-tenant
  labels: {{- include "helmrun.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        rbac.authorization.k8s.io/aggregate-to-admin: "true"
    - matchLabels:
        helmrun.dev/aggregate-to-tenant: "true"
