package window

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Closure is why a release may not be changed now.
type Closure struct {
	Release client.ObjectKey
	// Window is the one that is closed. Type and Reason are from its spec.
	Window client.ObjectKey
	Type   v1alpha1.WindowType
	Reason string
	// Fault is set if the window is closed because it can't be understood.
	Fault error
	// Opens is when all the release's windows next let it through. It is zero if no opening is in sight.
	Opens time.Time
	// Recheck is the first time at which the answer may differ. It is zero if only an edit can change it.
	Recheck time.Time
}

// Message names the window, its reason and the next opening.
func (c Closure) Message() string {
	if c.Fault != nil {
		return fmt.Sprintf("DeployWindow %s counts as closed, as it can't be understood: %v. Correct or delete it",
			c.Window, c.Fault)
	}
	closed := fmt.Sprintf("DeployWindow %s denies changes now", c.Window)
	if c.Type == v1alpha1.AllowWindow {
		closed = fmt.Sprintf("DeployWindow %s allows changes only at other times", c.Window)
	}
	if reason := strings.TrimRight(c.oneLineReason(), "."); reason != "" {
		closed += ": " + reason
	}
	opening := "No opening is scheduled"
	if !c.Opens.IsZero() {
		opening = "The next opening is at " + c.Opens.UTC().Format(time.RFC3339)
	}
	return fmt.Sprintf("%s. %s. To deploy regardless, add %s to the window's except list", closed, opening, c.Release)
}

func (c Closure) oneLineReason() string { return strings.Join(strings.Fields(c.Reason), " ") }

// Wait describes the closure for programs.
func (c Closure) Wait() status.Wait {
	wait := status.Wait{For: status.ForWindow, Name: c.Window.String(), Reason: c.oneLineReason()}
	if !c.Opens.IsZero() {
		wait.Until = &metav1.Time{Time: c.Opens}
	}
	return wait
}
