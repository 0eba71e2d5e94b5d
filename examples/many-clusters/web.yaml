apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: charts
  namespace: shop
spec:
  url: https://charts.example.com
  interval: 5m
---
apiVersion: helmrun.dev/v1alpha1
kind: HelmReleaseSet
metadata:
  name: web
  namespace: shop
spec:
  template:
    spec:
      interval: 10m
      chart:
        spec:
          chart: web
          version: 1.x
          sourceRef: {kind: HelmRepository, name: charts}
      # Both are namespaces of each target cluster.
      targetNamespace: web
      storageNamespace: web
      install: {createNamespace: true}
      values: {replicas: 3}
  valuesExpr: "{'host': cluster.name + '.example.com'}"
  targets:
    - name: canary
      clusterSelector: {matchLabels: {env: staging}}
      overrides: {values: {replicas: 1}}
      soak: 10m
    - name: prod
      clusterSelector: {}
      maxUnavailable: 25%
      requireApproval: true
