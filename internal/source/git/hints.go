package git

import "github.com/helmrun/helmrun/internal/platform/failure"

var (
	checkRef = failure.Hintf("check %s", failure.SourceRef)

	checkRefAndPin = failure.Hint{
		Field:    failure.SourceRef,
		Text:     "check spec.ref and any pinned revision",
		TaskText: checkRef.TaskText,
	}
	narrowCheckout = failure.Hint{
		Field:    "spec.sparseCheckout",
		Text:     "narrow it with spec.sparseCheckout or spec.ignore",
		TaskText: "narrow it with a file .sourceignore",
	}
)

// giveSecret asks for credentials with the given keys.
func giveSecret(keys string) failure.Hint {
	return failure.Hint{
		Field:    failure.SourceSecretRef,
		Text:     "name a Secret with " + keys + " in spec.secretRef",
		TaskText: "bind a Secret with " + keys + " to the workspace credentials",
	}
}

// certificateHint is failure.Hintf for where certificates are. A GitRepository keeps them with its credentials,
// and a Task in a workspace of their own.
func certificateHint(format string) failure.Hint {
	hint := failure.Hintf(format, failure.SourceSecretRef)
	hint.TaskText = failure.Hintf(format, failure.SourceCertSecretRef).TaskText
	return hint
}
