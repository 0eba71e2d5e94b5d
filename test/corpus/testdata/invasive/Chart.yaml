apiVersion: v2
name: invasive
description: A CRD and an object of its kind, then a webhook and an APIService that would break a shared cluster
version: 0.1.0
