package manual_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/manual"
)

func TestTheWindowsOfTheReference(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 2)
	w.apply(examples[0])
	wantIn(w.sh, w.sh.Do("kubectl get deploywindows"), "weekend Deny 0 16 * * FRI 64h Europe/Berlin", "The autumn sale")
	wantIn(w.sh, w.sh.Run(examples[1]), "(Incident 4711), except for shop/web", "Deleted DeployWindow shop/freeze")
}
