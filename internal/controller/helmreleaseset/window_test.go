package helmreleaseset_test

import "testing"

func TestWavesObeyWindowsAndARollbackDoesNot(t *testing.T) {
	r := newRig(t)
	r.start()
	waves := []string{"canary", "prod", "last"}
	messages := func() (all []any) {
		for _, name := range waves {
			all = append(all, r.Message(name))
		}
		return all
	}
	for _, name := range waves {
		r.join(name)
	}
	r.Create("db")
	release := func(message string) {
		r.Apply(setYAML(fromRepository+", dependsOn: [{name: db}], values: {message: "+message+"}",
			wave("canary"), wave("prod"), wave("last")))
	}
	release("first")
	r.awaitComplete()

	r.Window("prod", "type: Deny, reason: Stocktaking, selector: {matchLabels: {helmrun.dev/wave: prod}}")
	release("second")
	r.await("Ready=Unknown/WindowClosed", "Wave prod waits for cluster prod", "$NS/prod", "Stocktaking")
	r.Equal("messages", messages(), "[second first first]")
	r.RemoveWindow("prod")
	r.awaitComplete()

	// Going back by an edit is a change like any other.
	r.Window("all", "type: Deny")
	release("first")
	r.await("Ready=Unknown/WindowClosed", "Wave canary")
	r.Equal("messages", messages(), "[second second second]")
	release("second")
	r.awaitComplete()

	// Nor does a rollback wait for a dependency.
	r.Edit("db", "values: {message: frozen}")
	r.Await("db", "Ready=Unknown/WindowClosed")
	r.helmrun(0, "rollback web")
	r.Equal("messages after the rollback", messages(), "[first first first]")

	r.Request("web-canary", "force")
	r.Await("web-canary", "Ready=Unknown/WindowClosed")
}
