// Package catalog runs the catalog's samples in the sandbox as a stranger would: in a restricted namespace, with only
// the roles that helmrun ships, and as a user that the image has never heard of.
package catalog

import (
	"flag"
	"os"
	"testing"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/kube"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	kube.RouteLibraryLogs(logr.Discard())
	os.Exit(m.Run())
}
