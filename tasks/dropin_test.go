package tasks

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestFromRepoActsAsHelmUpgrade(t *testing.T) {
	r := newRig(t)
	r.Repo.Add(r.App("2.0.0"))
	given := with{"helm_repo": r.Repo.URL, "chart_name": "stable/app", "helm_image": "registry.invalid/helm"}
	const awkward = "\"; `id` $(id)\n-a"
	first := r.run("helm-upgrade-from-repo", given.and(with{"overwrite_values": "limits.cpu=3,message=" + awkward})).
		succeeds().
		did("install true 1")
	r.Equal(
		"version and message",
		[]any{first.results["chart-version"], r.Message("helm-release")},
		[]any{"2.0.0", awkward},
	)

	// Given no values, Helm keeps those that it has. It also makes a revision every time.
	r.run("helm-upgrade-from-repo", given).succeeds().did("upgrade true 2")
	r.Equal("message", r.Message("helm-release"), awkward)
	pinned := r.run("helm-upgrade-from-repo", given.and(with{"release_version": "v1.0.0", "overwrite_values": "a=1"})).
		succeeds()
	r.Equal("version and message", []any{pinned.results["chart-version"], r.Message("helm-release")}, "[1.0.0 hello]")
}

func TestFromSourceGivesTheValuesThatTheHelmCLIDoes(t *testing.T) {
	r := newRig(t)
	files := r.App("1.0.0").In("chart")
	files["chart/prod.yaml"], files["more.yaml"], files["note.txt"] = "{a: 1, b: 1, c: 1}", "{b: 2, c: 2}", "a,b\n"
	source := folder(r, files)
	given := with{
		"source":           source,
		"charts_dir":       source + "/chart",
		"values_file":      "prod.yaml",
		"release_name":     "ours",
		"overwrite_values": "c=3,d={x,y}",
	}
	r.run("helm-upgrade-from-source",
		given.and(with{"upgrade_extra_params": `--install --debug --wait-for-jobs --history-max=5 --timeout 1m \
	  -f more.yaml --set "e\.f=4" --set-string g=5 --set-json 'h={"i": [6]}' ` +
			`--set-file j=note.txt --set-literal 'k=$(id),l' -n $NS`})).
		succeeds()
	r.CLI(
		toolbox.Helm4,
		"install",
		"theirs",
		source+"/chart",
		"-f",
		source+"/chart/prod.yaml",
		"--set",
		"c=3,d={x,y}",
		"-f",
		source+"/more.yaml",
		"--set",
		`e\.f=4`,
		"--set-string",
		"g=5",
		"--set-json",
		`h={"i": [6]}`,
		"--set-file",
		"j="+source+"/note.txt",
		"--set-literal",
		"k=$(id),l",
	)
	r.Equal("values", r.values("ours"), r.values("theirs"))

	for _, flag := range []string{"--reuse-values", "--reset-then-reuse-values"} {
		r.run("helm-upgrade-from-source", given.and(with{"values_file": "../more.yaml", "upgrade_extra_params": flag})).
			succeeds()
		r.Equal("values after "+flag, r.values("ours"), r.values("theirs"))
	}
	broken := given.and(with{"overwrite_values": "workload=unready"})
	r.run("helm-upgrade-from-source", broken.and(with{"upgrade_extra_params": "--atomic --timeout=2s"})).
		fails().
		did("rollback true 5")
	r.run("helm-upgrade-from-source", broken.and(with{"upgrade_extra_params": "--timeout=2s"})).
		fails().
		did("upgrade true 6")

	for flags, want := range map[string]string{
		"--post-renderer ./x": "unknown flag: --post-renderer", "--dry-run": "unknown flag: --dry-run", "-h": "--help",
		"-z":         "-z",
		"--wait; id": "--wait;", "$(id)": `"$(id)" is not a flag`, "--set 'a=b": "a quote is not closed",
		"--install=false":          "always installed",
		"--set-file a=/etc/passwd": "leads outside the workspace source",
	} {
		r.run("helm-upgrade-from-source", given.and(with{"upgrade_extra_params": flags})).fails(want).did("none false")
	}
}
