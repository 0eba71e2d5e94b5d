package manual_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/manual"
)

func TestProtectingData(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 3)
	w.Provision()
	w.Create("web", "values: {claim: true}")
	w.AwaitRevision("web", 1)
	claim := w.AwaitBound("web-data")

	w.Edit("web", "values: {fullnameOverride: other}")
	w.Await("web", "Stalled=True/DataAtRisk")
	w.sh.Run(examples[1])
	w.AwaitRevision("web", 2)
	w.awaitShown(examples[0], "helmrun status web")

	w.Edit("web", "values: {fullnameOverride: null}")
	w.AwaitRevision("web", 3)
	claim.ExpectInUse()
	w.sh.Run(examples[2])
	claim.ExpectDeleted()
}
