// Package gitops turns a Flux repository into the objects that a cluster would end up with. It needs no cluster.
package gitops

import (
	"context"
	"fmt"
	"io/fs"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/kustomize"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
)

// Options says how to walk.
type Options struct {
	// Namespace is that of objects which get none. It is "default" if empty.
	Namespace string
	// AllowMissingSecrets treats a Secret or ConfigMap of substituteFrom that is nowhere like one that can't be read.
	AllowMissingSecrets bool
	// AllowRemovedAPIs turns the problem of an API version that Flux has removed into a warning.
	AllowRemovedAPIs bool
	// AllowUnsetVariables makes a variable with no value or default empty, with a warning.
	AllowUnsetVariables bool
	// Sources gives the folders of the tree that sources stand for, by their name or namespace/name.
	Sources map[string]string
	// Fetch returns the files of a GitRepository, OCIRepository or Bucket that is not the checkout. It is called
	// concurrently, once for each source. If it is nil, Kustomizations with such a source are skipped with a warning.
	Fetch func(ctx context.Context, objects *Objects, source client.Object) (fs.FS, error)
	// FetchRemote is kustomize.Remotes' Fetch. If it is nil, an address in a kustomization is a problem.
	FetchRemote func(ctx context.Context, from kustomize.Remote) (map[string][]byte, error)
	// MergesInto are branches that the tree stands for beside its own, as a change does for its base's.
	MergesInto []string
	// Cluster, if set, is asked for the Secrets and ConfigMaps of substituteFrom that the repository lacks or hides.
	Cluster client.Reader
	// Cache may be shared by walks of similar trees, at the same time too. It may be nil.
	Cache *Cache
	// Store, if set, remembers from one command to the next which objects have passed their checks.
	Store Store
}

// AddFlags defines the flags of every command that walks.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(
		&o.AllowMissingSecrets,
		"allow-missing-secrets",
		false,
		"go on without Secrets and ConfigMaps that the repository lacks",
	)
	flags.BoolVar(&o.AllowRemovedAPIs, "allow-removed-apis", false, "only warn of API versions that Flux has removed")
	flags.BoolVar(
		&o.AllowUnsetVariables,
		"allow-unset-variables",
		false,
		"make a postBuild variable with no value empty, as Flux did before 2.9",
	)
	flags.StringToStringVar(
		&o.Sources,
		"source",
		nil,
		"read the source [NAMESPACE/]NAME from a folder of this repository, as `NAME=FOLDER` (repeatable)",
	)
}

// ID names an object. The kind Kustomization is always Flux's.
type ID struct{ Kind, Namespace, Name string }

func (id ID) String() string { return id.Kind + " " + id.Namespace + "/" + id.Name }

// Key returns the namespace and name.
func (id ID) Key() client.ObjectKey { return client.ObjectKey{Namespace: id.Namespace, Name: id.Name} }

// Origin says where an object came from.
type Origin struct {
	// Position has a file's path from the repository's root, or for a file of another source, "Kind
	// namespace/name:path".
	decode.Position
	// Parents are the Kustomizations that lead to the object, the outermost first.
	Parents []ID
}

// Release is a HelmRelease as a cluster would store it. It is shared, so copy it to change it.
type Release struct {
	*helmv2.HelmRelease
	Origin Origin
}

// Problem is something to tell the user. It holds no value from a Secret.
type Problem struct {
	decode.Diagnostic
	// Object is what it is about, if that is known.
	Object ID
	// Hides means that objects which can't be named may be missing because of it.
	Hides bool
	// piece is the File of the loose piece that it is in, if it is about no object.
	piece string
}

// Repository is the outcome of a walk.
type Repository struct {
	// Objects reads the releases, sources, ConfigMaps, Secrets and ServiceAccounts.
	*Objects
	// Releases are those that can be rendered, by namespace and name.
	// One may have a problem too, such as a missing dependency.
	Releases []*Release
	// Kustomizations are those that were found, in the same order.
	Kustomizations []ID
	// Problems call for exit code 2, and Warnings don't. Both are in the order of their places.
	Problems, Warnings []Problem
	// SecretValues are the values of Secrets that postBuild put into other objects, and what they became there.
	SecretValues []string

	pass *pass
	// other is the other state of a Pair.
	other *Repository
	// samePaths says of a path whether other has the same files there.
	samePaths parallel.Memo[string, bool]
}

func problemAt(at decode.Position, about ID, format string, args ...any) Problem {
	return Problem{Diagnostic: decode.Diagnostic{Position: at, Message: fmt.Sprintf(format, args...)}, Object: about}
}
