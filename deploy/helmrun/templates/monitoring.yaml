{{- $monitoring := .Values.monitoring | default dict }}
apiVersion: v1
kind: Service
metadata:
  name: helmrun-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "helmrun.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  # Headless: only the leader has the releases' metrics, so each replica is scraped. Nor does it add HELMRUN_* variables to pods.
  clusterIP: None
  selector: {{- include "helmrun.controllerSelector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: helmrun
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.monitoringLabels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: helmrun
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      # The label namespace is a HelmRelease's, and must not give way to the controller's.
      honorLabels: true
{{- end }}
{{- if $monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: helmrun
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.monitoringLabels" . | nindent 4 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- /* Grafana's sidecar loads the ConfigMaps that have this label. */}}
    {{- merge (include "helmrun.monitoringLabels" . | fromYaml) (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  helmrun.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
