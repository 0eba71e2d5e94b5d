package helmreleaseset_test

import (
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestALostStatusTakesNoSetBackFromAShortVersion(t *testing.T) {
	r := newRig(t)
	repo := testserver.NewHelmRepository(t, testserver.Options{}, r.App("2020.1"))
	r.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, " +
		"spec: {interval: 1h, url: '" + repo.URL + "'}}")
	stop := r.start()
	r.join("prod")
	r.Apply(setYAML(fromRepository, wave("prod")))
	revision := r.awaitComplete()
	stop()

	repo.Add(r.App("0.9.0"))
	set := r.set()
	set.Status = v1alpha1.HelmReleaseSetStatus{}
	r.Must(r.Client.Status().Update(t.Context(), set))
	r.start()
	r.Equal("the revision", r.awaitComplete(), revision)
	r.Equal("records", r.Records("prod"), "1:deployed")
}
