package gitops_test

import (
	"strings"
	"testing"
)

// set has its first target on line 10.
func set(targets ...string) string {
	return `apiVersion: helmrun.dev/v1alpha1
kind: HelmReleaseSet
metadata: {name: web, namespace: flux-system}
spec:
  template:
    spec: {interval: 10m, chartRef: {kind: OCIRepository, name: chart}, values: {size: 3}}
  valuesExpr: "{'at': cluster.name}"
  # The waves.
  targets:
    - ` + strings.Join(targets, "\n    - ") + "\n"
}

func cluster(name, labels string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: " + name +
		", namespace: flux-system, labels: {helmrun.dev/cluster: " + name + ", " + labels + "}}\n"
}

func TestSetsAreExpanded(t *testing.T) {
	const first = "{name: first, clusterSelector: {matchLabels: {env: test}}, overrides: {values: {size: 1}}}"
	clusters := join(cluster("a", "env: test"), cluster("b", "env: prod"), cluster("c", "env: old"))
	with := func(text string) layout { return layout{"cluster/set.yaml": text, "cluster/clusters.yaml": clusters} }
	run(t, []scenario{
		{
			name: "for the repository's clusters",
			files: with(
				set(
					first,
					"{name: out, exclude: true, clusterSelector: {matchLabels: {env: old}}}",
					"{name: rest, local: true, clusterSelector: {}}",
				),
			),
			outcome: outcome{
				releases: are(
					`flux-system/web-a {"at":"a","size":1}`,
					`flux-system/web-b {"at":"b","size":3}`,
					`flux-system/web-local {"at":"local","size":3}`,
				),
			},
		},
		{
			name: "for stand-ins",
			files: layout{
				"cluster/set.yaml": set(
					first,
					`{name: rest, clusterSelector: {}, valuesExpr: "{'zone': cluster.labels.zone}"}`,
				),
			},
			outcome: outcome{
				releases: are(`flux-system/web-first {"at":"first","size":1}`),
				warnings: are(
					"one cluster stands in for each wave",
					"set.yaml:11: HelmReleaseSet web: skipped the stand-in for wave rest",
				),
			},
		},
		{
			name: "an empty wave that holds up another",
			files: with(set("{name: typo, clusterSelector: {matchLabels: {env: tset}}}",
				"{name: spare, clusterSelector: {matchLabels: {env: spare}}, requireClusters: false}",
				first, "{name: last, clusterSelector: {matchLabels: {env: none}}}")),
			outcome: outcome{
				releases: are(`flux-system/web-a {"at":"a","size":1}`),
				warnings: are("set.yaml:10: HelmReleaseSet web: spec.targets[0]: " +
					"wave typo matches none of the repository's clusters"),
			},
		},
		{
			name:  "a bad expression",
			files: with(set(first, `{name: rest, clusterSelector: {}, valuesExpr: "{'zone': cluster.labels.zone}"}`)),
			outcome: outcome{
				problems: are(
					"set.yaml:11: HelmReleaseSet web: spec.targets[1].valuesExpr: for cluster b: no such key: zone",
				),
			},
		},
		{
			name: "a bad override in a wave with no cluster",
			files: with(
				set(
					first,
					"{name: rest, clusterSelector: {matchLabels: {x: z}}, overrides: {driftDetection: {mode: loud}}}",
				),
			),
			outcome: outcome{
				problems: are(
					"set.yaml:11: HelmReleaseSet web: spec.targets[1].overrides: " +
						"in its HelmReleases: spec.driftDetection.mode",
				),
			},
		},
		{
			name:    "a misspelt field",
			files:   with(set("{name: all, clusterSelector: {}, soke: 1m}")),
			outcome: outcome{problems: are("Did you mean soak?")},
		},
		{
			name:    "a misspelt kind",
			files:   with(strings.Replace(set(first), "HelmReleaseSet", "HelmReleaseSets", 1)),
			outcome: outcome{problems: are("helmrun.dev has no kind HelmReleaseSets. Use one of: HelmReleaseSet")},
		},
		{
			name: "a window beside it",
			files: with(join(set(first),
				"apiVersion: helmrun.dev/v1alpha1\nkind: DeployWindow\nmetadata: {name: w}\nspec: {type: Deny}\n")),
			outcome: outcome{releases: are(`flux-system/web-a {"at":"a","size":1}`)},
		},
		{
			name:  "a name that is taken",
			files: with(join(set(first), strings.Replace(release("web-a", "{}"), "apps", "flux-system", 1))),
			outcome: outcome{
				releases: are("flux-system/web-a {}"),
				problems: are("cluster a needs the name of HelmRelease flux-system/web-a"),
			},
		},
	})
}
