package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"helm.sh/helm/v3/pkg/chart"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/semver"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// addDependencies puts in charts/ those of the chart's own dependencies that aren't there.
func (j *job) addDependencies(
	ctx context.Context,
	c *checkout,
	dir string,
	files archive.Files,
	described *artifact.Chart,
) error {
	if j.digestOnly &&
		!bytes.Contains(slices.Concat(files["Chart.yaml"], files["requirements.yaml"]), []byte("file://")) {
		return nil
	}
	most := j.Origin.Limits.chart()
	loaded, err := files.Load(most)
	if err != nil {
		return err
	}
	for _, dep := range loaded.Metadata.Dependencies {
		if slices.ContainsFunc(loaded.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == dep.Name }) {
			continue
		}
		local, isLocal := strings.CutPrefix(dep.Repository, "file://")
		if !isLocal && j.digestOnly {
			continue
		}
		var archive []byte
		if isLocal {
			archive, err = j.localDependency(c, dir, local, dep)
		} else {
			archive, err = j.remoteDependency(ctx, dep, lockedVersion(dep, loaded.Lock))
		}
		if err == nil {
			err = files.AddSubchart(archive, dep.Name, most)
		}
		if err != nil {
			return failure.Errorf("dependency %s: %w", dep.Name, err)
		}
		if !isLocal && described.Verified != "" {
			described.Verified = sentences(described.Verified, "the downloaded dependency "+dep.Name+" is not verified")
		}
	}
	return nil
}

// lockedVersion lets the lock win, as Flux does. Aliases of one chart each take the entry in their range.
// Helm may lock another build than the one that Chart.yaml names, and that entry does not count.
func lockedVersion(dep *chart.Dependency, lock *chart.Lock) string {
	if lock == nil {
		return dep.Version
	}
	within, invalid := semver.ParseRange(dep.Version)
	found := ""
	for _, locked := range lock.Dependencies {
		if locked == nil || locked.Name != dep.Name {
			continue
		}
		if invalid == nil && within.Allows(locked.Version) {
			return locked.Version
		}
		found = cmp.Or(found, locked.Version)
	}
	if within.NamesBuild() {
		return dep.Version
	}
	return cmp.Or(found, dep.Version)
}

func (j *job) localDependency(c *checkout, dir, relative string, dep *chart.Dependency) ([]byte, error) {
	if path.IsAbs(relative) {
		return nil, fmt.Errorf("the path %s leads outside the source: write it relative to the chart", dep.Repository)
	}
	name, err := archive.Inside(dir, relative)
	if err != nil {
		return nil, err
	}
	within, err := semver.ParseRange(dep.Version)
	if err != nil {
		return nil, err
	}
	files, _, err := archive.Read(c.files, name, j.Origin.Limits.chart())
	if err != nil {
		return nil, err
	}
	metadata, err := files.Metadata()
	if err != nil {
		return nil, err
	}
	if dep.Version != "" && !within.Allows(metadata.Version) {
		return nil, fmt.Errorf("%s has the version %s, and Chart.yaml asks for %s", name, metadata.Version, within)
	}
	return files.Archive()
}

func (j *job) remoteDependency(ctx context.Context, dep *chart.Dependency, wanted string) ([]byte, error) {
	switch scheme, _, _ := strings.Cut(dep.Repository, "://"); {
	case dep.Repository == "":
		return nil, errors.New("it names no repository, and is not in the folder charts")
	case scheme != "http" && scheme != "https" && scheme != "oci":
		return nil, fmt.Errorf("the repository %s is not a URL that begins with https://, http://, oci:// or file://",
			dep.Repository)
	case j.RequireVerified:
		// Chart.lock pins versions and no bytes, so the commit's signature says nothing of a download.
		return nil, failure.New(failure.VerificationError,
			"the policy refuses unverified charts, and the commit's signature doesn't cover "+
				"a download from %s: run `helm dependency build` and commit the folder charts",
			dep.Repository)
	}
	// Offline, nothing is located, and no credentials are needed.
	locate := func(ctx context.Context) (located, error) {
		repository, err := j.repositoryFor(ctx, dep.Repository)
		if err != nil {
			return located{}, err
		}
		request := ChartRequest{Repository: repository, Chart: dep.Name, Version: wanted}
		found, err := j.locateInHelmRepository(ctx, request)
		if transport.IsDenied(err) {
			err = failure.Errorf("%w, %s", err, dependencyCredentials(j.Origin.Ref.Namespace))
		}
		return found, err
	}
	if j.session.store != nil {
		question := digestOf(
			"dependency", transport.Scrub(dep.Repository), dep.Name, wanted, j.Origin.Limits, j.Origin.Mirrors,
		)
		if len(j.AcceptedDigests) > 0 {
			question = digestOf(question, j.AcceptedDigests)
		}
		got, err := j.throughStore(ctx, question, locate, func(ctx context.Context, found located) (built, error) {
			return found.download(ctx)
		})
		return got.archive, err
	}
	found, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	got, err := j.obtain(ctx, digestOf("dependency", j.Origin.Ref, j.Origin.Limits, found.id), found.download)
	return got.archive, err
}

// dependencyCredentials ends the hint of a refusal, with where a dependency's credentials are.
func dependencyCredentials(namespace string) failure.Hint {
	return failure.Hint{
		Field:    failure.SourceSecretRef,
		Text:     "which for a dependency is a HelmRepository with its URL in the namespace " + namespace,
		TaskText: "where a dependency's host needs an entry in .git-credentials or .dockerconfigjson",
	}
}

// repositoryFor returns the HelmRepository beside the source that has this URL, for its credentials, or an anonymous
// one.
func (j *job) repositoryFor(ctx context.Context, url string) (Repository, error) {
	if j.repository != nil {
		return j.repository(url)
	}
	namespace := j.Origin.Ref.Namespace
	known, err := once(
		ctx,
		j.session,
		digestOf("repositories", j.view, namespace),
		func(ctx context.Context) ([]sourcev1.HelmRepository, error) {
			var list sourcev1.HelmRepositoryList
			err := j.lister.List(ctx, &list, client.InNamespace(namespace))
			if err != nil && !apimeta.IsNoMatchError(err) {
				return nil, fmt.Errorf("listing the HelmRepositories of %s, for credentials: %w", namespace, err)
			}
			slices.SortFunc(list.Items, func(a, b sourcev1.HelmRepository) int {
				return strings.Compare(a.Name, b.Name)
			})
			return list.Items, nil
		},
	)
	if err != nil {
		return Repository{}, err
	}
	bare := func(url string) string { return strings.TrimRight(transport.Scrub(url), "/") }
	for _, repository := range known {
		if repository.Namespace == namespace && bare(repository.Spec.URL) == bare(url) {
			at := ref{sourcev1.HelmRepositoryKind, namespace, repository.Name}
			if err := j.admitGuest(at, &repository); err != nil {
				// Only a run comes this far, and nothing tells the controller that the repository is shared by now.
				return Repository{}, fmt.Errorf("%w. Then run helmrun reconcile", err)
			}
			// Unlike a list, a read refuses the fields of a newer CRD.
			if _, err := j.get(ctx, at); err != nil {
				return Repository{}, err
			}
			if err := refuseUnsupported(at, &repository); err != nil {
				return Repository{}, err
			}
			return j.get.repository(ctx, namespace, &repository.Spec)
		}
	}
	return Repository{URL: url, OCI: strings.HasPrefix(url, ociScheme)}, nil
}
