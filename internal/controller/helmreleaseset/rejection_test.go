package helmreleaseset_test

import "testing"

func TestARejectionKeepsARevisionFromItsWave(t *testing.T) {
	r := newRig(t)
	r.start()
	_, next := awaitingApproval(r)
	r.helmrun(2, "approve web --reject --removal any --yes", "can't be rejected")
	r.helmrun(1, "approve web --reject --revision other --yes", "not revision other")
	r.helmrun(0, "approve web --reject --reason slow --yes", "Revision "+next+" is rejected for wave prod")
	r.await("Ready=False/WaveRejected", "For wave prod", "rejected by admin: slow")
	r.helmrun(0, "status web -o json", `"reason": "slow"`)
	r.Equal("prod", r.Records("prod"), "1:deployed")

	r.helmrun(0, "approve web --yes")
	r.awaitComplete()
	r.helmrun(2, "approve web --reject --wave prod --yes", "has approved revision "+next)
}
