package chartref

import (
	"regexp"
	"strings"
)

// The package source words its errors for people who write Flux's objects. A Task's user has written none.
var (
	secretName = regexp.MustCompile(`(?:[Tt]he )?Secret ` + namespace + `/([a-z]+)(?:-\d+)?`)
	taskWords  = strings.NewReplacer(
		"in the source's secretRef", "in the workspace credentials, or those of the service account",
		"the Secret that secretRef names", "the workspace credentials",
		"the Secret that certSecretRef names", "the workspace ca",
		"in the Secret of spec.secretRef, as ca.crt", "in the workspace ca, as ca.crt",
		"tls.key in the Secret of spec.secretRef", "tls.key in the workspace ca",
		"in the Secret of spec.secretRef, ", "in the workspace ca, ",
		"the Secret of spec.secretRef", "the workspace credentials",
		"in spec.secretRef", "to the workspace credentials",
		"set spec.insecure", "set the parameter plain-http",
		"its spec.timeout", "the parameter timeout",
		"spec.timeout", "the parameter timeout",
		"spec.url must be the address that `helm repo add` takes",
		"the parameter repo must be the address that `helm repo add` takes, or for Git begin with git+",
		"spec.url", "the parameter repo",
		"spec.ref.semver", "the parameter version",
		"spec.ref and any pinned revision", "the parameter version",
		"spec.ref", "the parameter version",
		"narrow it with spec.sparseCheckout or spec.ignore", "narrow it with a file .sourceignore",
		"name a Secret with trusted_root.json in verify.trustedRootSecretRef or the annotation "+
			"helmrun.dev/verify-trusted-root",
		"put trusted_root.json in the workspace keys", "name a Secret with",
		"bind a Secret with",
		", which for a dependency is a HelmRepository with its URL in the namespace "+namespace,
		". A dependency's host needs an entry in .git-credentials or .dockerconfigjson",
	)
)

func reword(message string) string {
	return secretName.ReplaceAllString(taskWords.Replace(message), "the workspace $1")
}
