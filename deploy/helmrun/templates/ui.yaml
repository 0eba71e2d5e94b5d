{{- /* Absent after helm upgrade --reuse-values from a chart that had none. */}}
{{- $ui := .Values.ui | default dict }}
{{- if $ui.enabled }}
{{- $oidc := $ui.oidc }}
{{- $selector := dict "app.kubernetes.io/name" "helmrun" "app.kubernetes.io/component" "ui" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmrun-ui
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
---
# The page watches with these permissions. It reads all else, and acts, as the person who has signed in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-ui
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [list, watch]
  - apiGroups: [helmrun.dev]
    resources: [helmreleasesets, releaseplans, releaseruns]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [users]
    verbs: [impersonate]
  {{- with $oidc.groups }}
  - apiGroups: [""]
    resources: [groups]
    verbs: [impersonate]
    {{- if not (has "*" .) }}
    resourceNames:
      {{- range . }}
      {{- $group := print $oidc.groupsPrefix . }}
      {{- if hasPrefix "system:" $group }}
        {{- fail (printf "ui.oidc.groups has %s, but nobody may sign in as one of Kubernetes' own groups. Remove it" $group) }}
      {{- end }}
      - {{ quote $group }}
      {{- end }}
    {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-ui
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-ui
subjects:
  - kind: ServiceAccount
    name: helmrun-ui
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: helmrun-ui
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  selector: {{- toYaml $selector | nindent 4 }}
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helmrun-ui
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  # Sessions are in memory.
  replicas: 1
  revisionHistoryLimit: 3
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- toYaml $selector | nindent 8 }}
      annotations:
        checksum/settings: {{ include "helmrun.env" . | sha256sum | quote }}
    spec:
      serviceAccountName: helmrun-ui
      enableServiceLinks: false
      {{- $linux := dict "nodeSelector" (dict "kubernetes.io/os" "linux") }}
      {{- merge (include "helmrun.placement" .Values.controller | fromYaml) $linux | toYaml | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: ui
          image: {{ include "helmrun.image" (list . "controller") | quote }}
          command: [/usr/local/bin/helmrun-controller, ui]
          args:
            - --listen=:8080
            - --helmrun-namespace={{ .Release.Namespace }}
            - --read-only={{ $ui.readOnly }}
            {{- $flags := dict
              "url" (required "ui.url is not set. Give the URL at which people open the page, such as https://helmrun.example.com" $ui.url)
              "oidc-issuer" (required "ui.oidc.issuer is not set. The page serves a team only with sign-in" $oidc.issuer)
              "oidc-client-id" (required "ui.oidc.clientID is not set. Register the page at your provider, which gives you one" $oidc.clientID)
              "oidc-scopes" (join "," $oidc.scopes)
              "oidc-username-claim" $oidc.usernameClaim
              "oidc-username-prefix" $oidc.usernamePrefix
              "oidc-groups-claim" $oidc.groupsClaim
              "oidc-groups-prefix" $oidc.groupsPrefix }}
            {{- range $flag, $value := $flags }}
            - {{ printf "--%s=%s" $flag $value | quote }}
            {{- end }}
            {{- range $oidc.groups }}
            - {{ printf "--oidc-group=%s" . | quote }}
            {{- end }}
            {{- if $oidc.clientSecretName }}
            - --oidc-client-secret-file=/oidc/clientSecret
            {{- end }}
          envFrom:
            - configMapRef:
                name: helmrun-env
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          {{- with $ui.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            {{- if $oidc.clientSecretName }}
            - name: oidc
              mountPath: /oidc
              readOnly: true
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- with $oidc.clientSecretName }}
        - name: oidc
          secret:
            secretName: {{ quote . }}
            items: [{key: clientSecret, path: clientSecret}]
        {{- end }}
{{- end }}
