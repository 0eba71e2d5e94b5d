package preview_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// branchedRig has a chart whose message is the name of the branch, main or team. The tag v1.0.0 has a third message.
// It returns the flag with which the repository can be downloaded, and the tag's commit.
func branchedRig(t *testing.T) (r *rig, mirror, tagged string) {
	r = newRig(t)
	r.place(app("1.0.0").In("charts/app"))
	r.git.Git("remote", "add", "origin", "https://git.invalid/fleet")
	r.setMessage("tagged")
	tagged = r.commit()
	r.git.Git("tag", "v1.0.0")
	r.git.Git("switch", "--create", "team")
	r.setMessage("team")
	r.write("tenant/tenant.yaml", release("tenant", from("GitRepository", "other", "charts/app")))
	r.commit()
	r.git.Git("switch", "main")
	r.setMessage("main")
	r.commit()
	return r, "--mirror=https://git.invalid=" + testserver.GitHTTP(t, r.repos, testserver.GitOptions{}), tagged
}

func (r *rig) setMessage(message string) {
	r.place(files{"charts/app/values.yaml": "message: " + message + "\n"})
}

// follower is a source of the checkout's URL, and a release of its chart.
func follower(name, ref string) string {
	return sourceOf("GitRepository", name, "url: 'https://git.invalid/fleet', ref: {"+ref+"}") + "\n---\n" +
		release(name, from("GitRepository", name, "charts/app"))
}

func TestAnotherRefOfTheCheckoutsURLIsDownloaded(t *testing.T) {
	r, mirror, tagged := branchedRig(t)
	r.setMessage("edited")
	for ref, want := range map[string]string{
		"branch: main": "edited", "name: refs/heads/main": "edited",
		"branch: team": "team", "name: refs/heads/team": "team",
		"tag: v1.0.0": "tagged", "semver: 1.x": "tagged", "name: refs/tags/v1.0.0": "tagged",
		"branch: main, tag: v1.0.0": "tagged", "branch: main, commit: '" + tagged + "'": "tagged",
	} {
		r.write("cluster/all.yaml", follower("own", "branch: main"), follower("other", ref))
		r.in("cluster", "render", "other", mirror).expect(0, "message: "+want, "!warning")
	}

	// With no ref, Flux takes master.
	r.git.Git("branch", "master", "team")
	r.write("cluster/all.yaml", strings.Replace(follower("other", ""), ", ref: {}", "", 1))
	r.in("cluster", "render", mirror).expect(0, "message: team")

	r.write("cluster/all.yaml", follower("other", "branch: team"),
		kustomization("tenant", "tenant", "sourceRef: {kind: GitRepository, name: other}"))
	r.in("cluster", "render", mirror).has("ConfigMap shop/other-app", "ConfigMap shop/tenant-app").
		expect(0, "!edited", "nothing was read from the checkout", "--source other=.")
	r.in("cluster", "render", "other", "--source=other=.").expect(0, "message: edited")
}

func TestWhichBranchAPullRequestStandsFor(t *testing.T) {
	r, mirror, _ := branchedRig(t)
	r.write("cluster/all.yaml", follower("own", "branch: main"), follower("other", "branch: team"))
	base := r.commit()
	r.git.Git("branch", "stacked")
	r.git.Git("switch", "--create", "feature")
	r.setMessage("edited")
	change := r.commit()
	r.git.Git("update-ref", "refs/pull/7/head", change)
	diff := func(base string) result { return r.in("cluster", "diff", mirror, "--base", base) }
	for _, against := range []string{"main", "HEAD^", base, "stacked"} {
		diff(against).expect(1, "shop/own changed", "main -> edited", "!shop/other")
	}
	r.git.Git("switch", "--detach", "HEAD")
	diff("HEAD^").expect(1, "shop/own changed", "!shop/other")

	// The remote's default branch need not be main.
	r.write("cluster/all.yaml", follower("own", "branch: trunk"), follower("other", "branch: main"))
	r.git.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
	r.in("cluster", "render", "own", mirror).expect(0, "message: edited")
	r.in("cluster", "render", "other", mirror).expect(0, "message: main")
	r.git.Git("checkout", "--", ".")
	r.git.Git("symbolic-ref", "--delete", "refs/remotes/origin/HEAD")

	// A change to the branch team leaves main alone.
	r.git.Git("switch", "team")
	r.write("cluster/all.yaml", follower("own", "branch: main"), follower("other", "branch: team"))
	r.git.Git("update-ref", "refs/remotes/origin/team", r.commit())
	r.setMessage("edited")
	diff("HEAD").expect(1, "shop/other changed", "team -> edited", "!shop/own")
	r.git.Git("switch", "--create", "fix")
	r.commit()
	diff("origin/team").expect(1, "shop/other changed", "team -> edited", "!shop/own")
	r.git.Git("switch", "main")
	r.step("--revision=fix", "--base=team", "--path=cluster").expect(0, "shop/other changed", "!shop/own")
	r.step("--revision=refs/pull/7/head", "--path=cluster").expect(0, "shop/own changed", "!shop/other")
	r.git.Git("symbolic-ref", "HEAD", "refs/heads/team")
	r.step("--revision=fix", "--path=cluster").expect(0, "shop/other changed", "!shop/own")
}

func TestTheBootstrapSourceIsTheCheckoutAtAnyRef(t *testing.T) {
	r, mirror, _ := branchedRig(t)
	r.git.Git("switch", "--create", "feature")
	r.setMessage("edited")
	for _, ref := range []string{"branch: production", "semver: 1.x"} {
		r.write("cluster/all.yaml", follower("fleet", ref), kustomization("all", "./cluster"),
			follower("twin", ref), follower("other", "branch: main"))
		r.in("cluster", "render", "fleet", "twin", mirror).
			expect(0, "message: edited", "!message: main", "!message: tagged")
		r.in("cluster", "render", "other", mirror).expect(0, "message: main")
	}
}

func TestADiffWarnsOfChartEditsThatWaitForAVersion(t *testing.T) {
	r, _, _ := branchedRig(t)
	r.write("all.yaml", follower("own", "branch: main"),
		release("eager", from("GitRepository", "own", "charts/app", "reconcileStrategy: Revision")))
	r.commit()
	const warning = "HelmRelease shop/own: the files of chart app@1.0.0 have changed"
	r.diff().expect(0, "!warning")
	r.setMessage("edited")
	r.diff().expect(1, "main -> edited", warning, "Raise the version", "!shop/eager: the files")
	r.place(app("1.0.1").In("charts/app"))
	r.diff().expect(1, "!warning")
}
