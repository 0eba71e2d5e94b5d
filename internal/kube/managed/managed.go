// Package managed describes the way into a cluster of EKS, AKS or GKE. It has no SDK, so every step may link it.
package managed

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Cluster is what the ConfigMap of a kubeConfig.configMapRef says.
type Cluster struct {
	// Provider is aws, azure or gcp.
	Provider string
	// Name is the cloud's full name for the cluster, such as its ARN.
	Name string
	// Address and CA may be left to the cloud.
	Address string
	CA      []byte
	// Account is the ServiceAccount to log in as. Without a name, the login is the process's own.
	Account types.NamespacedName
	// Audiences are those of the ServiceAccount's token, if not the cloud's usual one.
	Audiences []string
}

// Access is an API server of the cloud's, and a token that is for it alone.
type Access struct {
	Address string
	// CA is empty if the server has a public certificate.
	CA      []byte
	Token   string
	Expires time.Time
}

// Login asks a cloud for access to one of its clusters. Its errors hold no token.
type Login func(context.Context, Cluster) (Access, error)
