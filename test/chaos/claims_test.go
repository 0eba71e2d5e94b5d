package chaos

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const claimRef = "v1/PersistentVolumeClaim/"

// claimsAfter returns the claims that the chart has once an act is over.
func claimsAfter(a act) []string {
	switch a.action {
	case uninstalling:
		return nil
	case upgrading:
		return []string{"data", "extra"}
	}
	return []string{"data"}
}

// bindClaims gives each new claim a volume. From then on it is protected, and must outlast all of the lane's lives.
func (l *lane) bindClaims(a act) {
	for _, name := range claimsAfter(a) {
		var claim corev1.PersistentVolumeClaim
		if _, tracked := l.claims[name]; tracked || !l.find(name, &claim) {
			continue
		}
		if claim.Status.Phase == corev1.ClaimBound {
			l.claims[name] = l.Track(claimRef + name)
		} else {
			l.ProvisionOnce(l.T.Context())
		}
	}
}

// checkClaims fails unless each claim that was ever bound is the very same object, and is labelled as kept just if
// the release no longer has it.
func (l *lane) checkClaims(a act) {
	l.bindClaims(a)
	inUse := claimsAfter(a)
	for _, name := range inUse {
		if _, tracked := l.claims[name]; !tracked {
			l.T.Errorf("claim %s was never bound", name)
		}
	}
	for name, claim := range l.claims {
		if slices.Contains(inUse, name) {
			claim.ExpectInUse()
		} else {
			claim.ExpectKept()
		}
	}
}
