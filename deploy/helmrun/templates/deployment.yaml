{{- $controller := .Values.controller }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helmrun-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  replicas: {{ int $controller.replicas }}
  revisionHistoryLimit: 3
  selector:
    matchLabels: {{- include "helmrun.controllerSelector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "helmrun.controllerSelector" . | nindent 8 }}
        {{- /* Azure's webhook passes over a pod that lacks this label. */}}
        {{- if hasKey ($controller.serviceAccountAnnotations | default dict) "azure.workload.identity/client-id" }}
        azure.workload.identity/use: "true"
        {{- end }}
      annotations:
        {{- /* A pod reads its variables and its account's settings only when it starts. */}}
        {{- $atStart := list (omit (include "helmrun.env" . | fromYaml) "HELMRUN_MIRRORS") $controller.serviceAccountAnnotations .Values.imagePullSecrets }}
        checksum/settings: {{ toJson $atStart | sha256sum | quote }}
    spec:
      serviceAccountName: helmrun-controller
      # A Service named helmrun-* would add HELMRUN_* variables, which set flags.
      enableServiceLinks: false
      {{- $linux := dict "nodeSelector" (dict "kubernetes.io/os" "linux") }}
      {{- merge (include "helmrun.placement" $controller | fromYaml) $linux | toYaml | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: {{ include "helmrun.image" (list . "controller") | quote }}
          command: [/usr/local/bin/helmrun-controller]
          args:
            - --namespace={{ .Release.Namespace }}
            - --engines={{ join "," .Values.engines }}
            - --leader-elect=true
            {{- with $controller.maxRuns }}
            - --max-runs={{ int . }}
            {{- end }}
            {{- with $controller.maxBusyRuns }}
            - --max-busy-runs={{ int . }}
            {{- end }}
            {{- with .Values.runner.shape }}
            - --run-shape={{ . }}
            {{- end }}
            - --concurrent={{ int $controller.concurrent }}
            {{- with $controller.watchNamespace }}
            - {{ printf "--watch-namespace=%s" . | quote }}
            {{- end }}
            {{- with $controller.watchLabelSelector }}
            - {{ printf "--watch-label-selector=%s" . | quote }}
            {{- end }}
            - --source-status={{ include "helmrun.sourceStatus" . }}
            {{- /* Absent after helm upgrade --reuse-values from a chart that had none. */}}
            {{- with .Values.cleanup }}
            - --keep-succeeded-runs={{ int .keepSucceededRuns }}
            - --keep-failed-runs={{ int .keepFailedRuns }}
            - --cleanup-interval={{ .interval }}
            - --delete-orphans={{ .deleteOrphans }}
            - --orphan-grace={{ .orphanGrace }}
            {{- end }}
            {{- $runPlacement := include "helmrun.placement" .Values.runner | fromYaml }}
            {{- range $switch := list "allowAnyOS" "allowSidecarInjection" "allowEviction" }}
              {{- if get $.Values.runner $switch }}
                {{- $_ := set $runPlacement $switch true }}
              {{- end }}
            {{- end }}
            {{- if hasKey (.Values.runner.serviceAccountAnnotations | default dict) "azure.workload.identity/client-id" }}
              {{- $_ := set $runPlacement "azureWorkloadIdentity" true }}
            {{- end }}
            {{- with $runPlacement }}
            - {{ printf "--run-placement=%s" (toJson .) | quote }}
            {{- end }}
            - --health-addr=:9440
            - --metrics-addr=:8080
            - --log-level={{ $controller.logLevel }}
          envFrom:
            - configMapRef:
                name: helmrun-env
            {{- with .Values.envFromSecret }}
            - secretRef:
                name: {{ quote . }}
            {{- end }}
          ports:
            - name: health
              containerPort: 9440
            - name: metrics
              containerPort: 8080
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            # A restart interrupts the local engine's runs, so a busy minute must not cause one.
            timeoutSeconds: 5
            failureThreshold: 9
          {{- with $controller.resources }}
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
      volumes:
        - name: tmp
          emptyDir: {}
