package preview_test

import (
	"os"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/run/pullrequest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// step runs the Task's step on the rig's repository. It is tested here to spare the tests another large binary.
func (r *rig) step(args ...string) result {
	var out strings.Builder
	url := testserver.GitHTTP(r.T, r.repos, testserver.GitOptions{})
	args = append([]string{"--url=https://git.invalid/fleet", "--mirrors= https://git.invalid=" + url + "\n"}, args...)
	return result{rig: r, code: pullrequest.Main(r.Context(), args, &out), out: out.String()}
}

func TestTheStepComparesAPullRequestWithWhereItLeftItsBase(t *testing.T) {
	r := newRig(t)
	own := from("GitRepository", "self", "charts/app")
	r.place(app("1.0.0").In("charts/app"))
	r.write("apps/web.yaml", sourceOf("GitRepository", "self", "url: 'ssh://git@git.invalid/fleet.git'"),
		release("web", own))
	fork := r.commit()
	// As from a fork, the change is on no branch.
	r.git.Git("checkout", "--detach")
	r.place(files{"charts/app/values.yaml": "message: edited\n"})
	change := r.commit()
	r.git.Git("update-ref", "refs/pull/7/head", change)
	r.git.Git("checkout", "main")
	r.write("apps/later.yaml", release("later", own))
	for range 20 { // This is more than the first download holds.
		r.git.Git("commit", "--allow-empty", "--message=Go on")
	}
	r.commit()

	dir := t.TempDir()
	read := func(name string) string { return string(must(os.ReadFile(dir + "/" + name))) }
	results := []string{
		"--path=apps",
		"--report-dir=" + dir,
		"--result=changed=" + dir + "/changed",
		"--result=summary=" + dir + "/summary",
		"--result=base-commit=" + dir + "/base",
	}
	r.step(append(results, "--revision="+change, "--base=main")...).expect(0, "hello -> edited", "!later")
	if read("changed") != "true" || read("base") != fork || !strings.Contains(read("summary"), "1 changed") ||
		!strings.Contains(read("diff.md"), "```diff") || !strings.Contains(read("diff.json"), `"after": "edited"`) {
		t.Errorf("the results are %s, %s and %s, and the report:\n%s",
			read("changed"), read("base"), read("summary"), read("diff.md"))
	}
	r.step("--revision=refs/pull/7/head", "--base="+fork, "--path=apps", "--format=json").expect(0, `"after": "edited"`)
	r.step("--revision=main").expect(0, "No changes.")

	r.step(append(results, "--revision=nonesuch")...).expect(1, `no branch, tag or ref "nonesuch"`)
	if read("changed") != "false" || !strings.Contains(read("summary"), "1 error") {
		t.Errorf("after an error, the results are %s and %s", read("changed"), read("summary"))
	}
	r.step("--revision="+strings.Repeat("a", 40)).expect(1, "have been pushed")
	r.step("--revision=main", "--path=../..").expect(1, "outside")
	r.step("--revision=main", "--url=ssh://git@other.invalid/fleet").expect(1, "no key for SSH")
	r.step().expect(2, "--revision")
}
