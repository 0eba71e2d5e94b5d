// Package cliconfig says where the Helm CLI keeps a user's configuration.
package cliconfig

import (
	"cmp"
	"os"

	"helm.sh/helm/v3/pkg/helmpath"
)

// RegistryFile returns the path of the file that helm registry login writes.
func RegistryFile() string {
	return cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry/config.json"))
}

// RepositoryFile returns the path of the file that helm repo add writes.
func RepositoryFile() string {
	return cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
}
