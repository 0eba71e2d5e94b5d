package source

import (
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAPlainRequestSkipsNoCheck(t *testing.T) {
	repo := testserver.NewHelmRepository(t, serving{}, webChart("1.0.0"))
	request := ChartRequest{Repository: Repository{URL: repo.URL}, Chart: "web"}
	chart, _, err := FetchChart(t.Context(), request, time.Minute, Options{})
	if err != nil || chart.Version != "1.0.0" {
		t.Fatalf("got %v, %v", chart, err)
	}
	_, _, err = FetchChart(t.Context(), request, time.Minute, Options{RequireVerified: true})
	checkFailure(t, err, failure.VerificationError, "must be verified")

	request.Verifiers.Cosign = []verify.Cosign{{Keys: &verify.Secret{}}}
	_, _, err = FetchChart(t.Context(), request, time.Minute, Options{})
	checkFailure(t, err, failure.Unsupported, "cosign signs only")
}

func TestAFailureNamesItsSourceAndFieldAsData(t *testing.T) {
	repo := testserver.NewHelmRepository(t, serving{Username: "ci", Password: password}, webChart("1.0.0"))
	w := newWorld(t)
	w.source(helmKind, repo.URL, "")
	_, _, err := Fetch(t.Context(), w, release(helmKind, "chart: web"), "", w.opts)
	got := failure.DetailsOf(err)
	if got.Object != "HelmRepository shop/main" || got.Field != failure.SourceSecretRef || got.Hint.Text == "" {
		t.Errorf("%v has the details %#v", err, got)
	}
}
