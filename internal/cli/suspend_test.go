package cli_test

import (
	"strings"
	"testing"
)

func TestSuspendWithAReasonAndAnEnd(t *testing.T) {
	r := fluxRig(t)
	r.create(release("web"), release("db"), release("cache"), release("queue"))
	elsewhere := "{apiVersion: v1, kind: Namespace, metadata: {name: " + r.namespace + "-b}}"
	r.create(elsewhere,
		strings.Replace(release("other"), "metadata: {", "metadata: {namespace: "+r.namespace+"-b, ", 1))
	const early, end, late = "2098-01-01T00:00:00Z", "2098-06-01T00:00:00Z", "2099-01-01T00:00:00Z"

	r.helmrun("suspend", "web", "--until", "soon").want(2, "--until", "soon")
	r.helmrun("suspend", "web", "--until", "").want(2, "--until")
	r.helmrun("suspend", "web", "--until", "2020-01-01T00:00:00Z").want(2, "has passed")
	r.helmrun("suspend", "web", "--reason", strings.Repeat("a", 1025)).want(2, "may have 1024 at most")
	r.helmrun("suspend", "web", "--all").want(2, "can't be combined with --all")
	r.helmrun("status", "-o", "json").want(0).wantColumn("releases", "suspended", "false false false false")

	r.helmrun("suspend", "web", "--reason", "a restore", "--until", early).
		want(0, "web is suspended until "+early+": a restore")
	r.helmrun("status", "web", "--timeout", "0").want(0, "Waits for Suspension, until "+early+": a restore")
	r.helmrun("status").want(0, "Suspended until "+early+": a restore")
	r.helmrun("suspend", "web", "--until", late).want(0, "web is suspended until "+late+": a restore")
	r.helmrun("suspend", "db", "--reason", "broken").want(0)
	r.helmrun("suspend", "cache", "--until", early).want(0)

	// The namespace's suspension lengthens cache's, and shortens neither db's nor web's.
	r.helmrun("suspend", "--all", "--reason", "freeze", "--until", end, "-o", "json").
		want(0, "db stays suspended: broken").
		wantColumn("releases", "waiting", strings.Join([]string{
			"map[for:Suspension name: reason:freeze until:" + end + "]",
			"map[for:Suspension name: reason:broken until:<nil>]",
			"map[for:Suspension name: reason:freeze until:" + end + "]",
			"map[for:Suspension name: reason:a restore until:" + late + "]",
		}, " "))
	r.helmrun("status", "-n", r.namespace+"-b", "-o", "json").want(0).wantColumn("releases", "suspended", "false")

	r.helmrun("resume", "--all", "-o", "json").want(0).wantColumn("releases", "suspended", "false false false false")
	r.helmrun("suspend", "web", "-o", "json").want(0).
		wantColumn("releases", "waiting", "map[for:Suspension name: reason: until:<nil>]")
}
