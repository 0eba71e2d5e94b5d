apiVersion: v2
name: incomplete
description: Needs a download
version: 0.1.0
dependencies:
  - {name: database, version: 1.0.0, repository: "https://charts.invalid"}
