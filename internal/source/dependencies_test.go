package source

import (
	"context"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// newerRepositories reads as the controller does when every HelmRepository has a field of a newer CRD.
type newerRepositories struct{ client.Reader }

func (r newerRepositories) Get(
	ctx context.Context,
	key client.ObjectKey,
	into client.Object,
	_ ...client.GetOption,
) error {
	if _, isRepository := into.(*sourcev1.HelmRepository); isRepository {
		return failure.Stall(failure.Unsupported, "HelmRepository %s has a newer field", key)
	}
	return r.Reader.Get(ctx, key, into)
}

func TestADependencysRepositoryIsCheckedForNewerFields(t *testing.T) {
	repo := testserver.NewHelmRepository(t, serving{}, Chart{Name: "db", Version: "1.0.0"})
	g := newGitWorld(t, onMain)
	dependency := "dependencies: [{name: db, version: 1.x, repository: '" + repo.URL + "'}]\n"
	g.repo.Commit(Chart{Name: "web", Version: "1.0.0", Metadata: dependency}.In("web"))
	g.object(helmKind, "databases", "spec: {url: '"+repo.URL+"'}")

	_, _, err := Fetch(t.Context(), newerRepositories{g.world}, release(gitKind, "chart: web"), "", g.opts)
	checkFailure(t, err, failure.Unsupported, "HelmRepository shop/databases has a newer field")
}
