apiVersion: v2
name: helmrun
description: Keeps Helm releases in the state that their HelmRelease objects ask for, through pipeline runs.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
keywords: [helm, tekton, gitops]
