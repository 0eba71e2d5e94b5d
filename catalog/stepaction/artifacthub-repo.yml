# Generated from steps/artifacthub-repo.yml by `make generate`. Do not edit.
# Artifact Hub gives out the ID when the folder is registered there. With it, packages show a verified publisher.
repositoryID: ""
