# Whoever can start a run in this namespace can use its ServiceAccounts and Secrets. Put nothing else in it.
apiVersion: v1
kind: Namespace
metadata:
  name: NAMESPACE
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# After a burst of events, Tekton keeps further runs waiting. Finished pods don't count.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: pods
spec:
  hard:
    pods: "10"
---
apiVersion: triggers.tekton.dev/v1beta1
kind: EventListener
metadata:
  name: helmrun
spec:
  serviceAccountName: helmrun-listener
  labelSelector:
    matchLabels:
      helmrun.dev/listener: helmrun
