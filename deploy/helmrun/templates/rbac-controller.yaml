apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-controller
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases/status, helmreleases/finalizers]
    verbs: [get, patch, update]
  # To withdraw a plan. Approving one is not among its rights.
  - apiGroups: [helmrun.dev]
    resources: [releaseplans]
    verbs: [get, list, watch, update, delete]
  - apiGroups: [helmrun.dev]
    resources: [releaseruns]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [helmrun.dev]
    resources: [deploywindows]
    verbs: [get, list, watch]
  # A HelmReleaseSet makes HelmReleases, and stores its revisions.
  - apiGroups: [helmrun.dev]
    resources: [helmreleasesets, helmreleasesets/status, helmreleasesets/finalizers]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [create, delete]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, create, patch, update, delete]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: {{ include "helmrun.sources" . }}
    verbs: [get, list, watch]
  {{- if eq (include "helmrun.sourceStatus" .) "true" }}
  # An ExternalArtifact's status is its producer's.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources:
      [buckets/status, gitrepositories/status, helmcharts/status, helmrepositories/status, ocirepositories/status]
    verbs: [patch]
  {{- end }}
  - apiGroups: [""]
    resources: [configmaps, namespaces, secrets, serviceaccounts]
    verbs: [get, list, watch]
  # To learn that a release's object has changed. Its content is read as the release's identity.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  # To give a release the namespace role, in a namespace that is not trusted.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [create, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [{{ include "helmrun.namespaceRole" . | quote }}]
    verbs: [bind]
  # For spec.kubeConfig.configMapRef, and for a source's serviceAccountName with a cloud's provider.
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
  # A release's lock: to ask its holder to yield, and to remove it once its holder has died.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, update, delete]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-controller
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-controller
subjects:
  - kind: ServiceAccount
    name: helmrun-controller
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmrun-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [tekton.dev]
    resources: [pipelineruns]
    verbs: [get, list, watch, create, patch, update, delete]
  - apiGroups: [tekton.dev]
    resources: [pipelines, taskruns]
    verbs: [get, list, watch]
  {{- if has "argo" .Values.engines }}
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [get, list, watch, create, update, delete]
  {{- end }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmrun-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: helmrun-controller
subjects:
  - kind: ServiceAccount
    name: helmrun-controller
    namespace: {{ .Release.Namespace | quote }}
