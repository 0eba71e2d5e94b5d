package gitops_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
)

const (
	fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
	sops       = "sops: {version: 3.9.0, mac: 'ENC[AES256_GCM,data:bWFj,type:str]'}\n"
	external   = "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\n" +
		"metadata: {name: other, namespace: flux-system}\n" +
		"spec: {target: {name: vars}, data: [{secretKey: known}], dataFrom: [{extract: {key: all}}]}\n"
	sealed = "apiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\n" +
		"metadata: {name: vars, namespace: flux-system}\nspec: {encryptedData: {known: AgB}}\n"
)

func TestSubstitution(t *testing.T) {
	with := func(postBuild, beside string, releases ...string) layout {
		return layout{
			"cluster/ks.yaml": join(kustomization("apps", "apps", postBuild), beside),
			"apps/all.yaml":   join(releases...),
		}
	}
	unknown := []string{release("${svc:=alloy}", "{}"), release("web", "{host: 'a.${DB_HOST}', list: ['${known:=x}']}")}
	guessed := func(known string) outcome {
		return outcome{
			releases: are(
				"apps/alloy {} <apps",
				`apps/web {"host":"a.placeholder-db-host","list":["`+known+`"]} <apps`,
			),
		}
	}
	run(t, []scenario{
		{name: "later sources win, and the spec over all", files: with(
			"postBuild: {substitute: {a: spec}, "+
				"substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}]}",
			join(
				core("ConfigMap", "vars", "data: {a: map, b: map, c: \"m\\nap\", num: '3'}"),
				core("Secret", "vars", "stringData: {a: secret, b: secret}"),
			),
			release("${c}", `{all: "${a} ${b} ${c^^} ${d:=default} $${kept} $plain", num: "${num}"}`),
		),
			outcome: outcome{releases: are(`apps/map {"all":"spec secret MAP default ${kept} $plain","num":3} <apps`)}},
		{name: "switched off", files: with(
			"postBuild: {substitute: {a: b}}",
			"",
			strings.Replace(release("a", "{v: '${a}'}"), "metadata:",
				"metadata:\n  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}", 1),
			strings.Replace(release("b", "{v: '${a}'}"), "metadata:",
				"metadata:\n  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}", 1),
		),
			outcome: outcome{releases: are(`apps/a {"v":"${a}"} <apps`, `apps/b {"v":"${a}"} <apps`)}},
		{
			name:    "no variables",
			files:   with("postBuild: {}", "", release("a", "{v: '${a:=b}'}")),
			outcome: outcome{releases: are(`apps/a {"v":"${a:=b}"} <apps`)},
		},
		{
			name:    "always",
			files:   with("postBuild: {substituteStrategy: Always}", "", release("a", "{v: '${a:=b}'}")),
			outcome: outcome{releases: are(`apps/a {"v":"b"} <apps`)},
		},
		{
			name:  "unset",
			files: with("postBuild: {substitute: {a: b}}", "", release("a", "{v: 'x${typo}'}"), release("b", "{}")),
			outcome: outcome{
				releases: are("apps/b {} <apps"),
				problems: are(
					"apps/all.yaml:11: HelmRelease a: the variable typo has no value in Kustomization flux-system/apps",
				),
			},
		},
		{
			name:    "unset and allowed",
			files:   with("postBuild: {substitute: {a: b}}", "", release("a", "{v: 'x${typo}'}")),
			opts:    gitops.Options{AllowUnsetVariables: true},
			outcome: outcome{releases: are(`apps/a {"v":"x"} <apps`), warnings: are("typo")},
		},
		{name: "malformed", files: with("postBuild: {substitute: {a: b}}", "", release("a", "{v: '${list[0]}'}")),
			outcome: outcome{problems: are("apps/all.yaml:11: HelmRelease a: postBuild can't read a ${")}},
		{
			name:    "from an ExternalSecret",
			files:   with(fromSecret, external, unknown...),
			outcome: guessed("placeholder-known"),
		},
		{
			name:    "from a SealedSecret",
			files:   with(fromSecret, sealed, unknown...),
			outcome: guessed("placeholder-known"),
		},
		{
			name:    "missing and allowed",
			files:   with(fromSecret, "", unknown...),
			opts:    gitops.Options{AllowMissingSecrets: true},
			outcome: guessed("x"),
		},
		{
			name:    "missing and optional",
			files:   with(strings.Replace(fromSecret, "vars", "vars, optional: true", 1), "", unknown...),
			outcome: guessed("x"),
		},
		{
			name:  "missing",
			files: with(fromSecret, "", unknown...),
			outcome: outcome{releases: are("apps/alloy {} <apps"), problems: are(
				"HelmRelease web: the variable DB_HOST has no value",
				"cluster/ks.yaml:9: Kustomization flux-system/apps: its substituteFrom names Secret "+
					"flux-system/vars, which is not in the repository. Add it, or pass --allow-missing-secrets",
			)},
		},
		{
			name:    "from what it applies itself",
			files:   with(fromSecret, "", release("a", "{v: '${a}'}"), core("Secret", "vars", "stringData: {a: b}")),
			outcome: outcome{releases: are(`apps/a {"v":"b"} <apps`)},
		},
		{name: "from what a later one generates", files: layout{
			"cluster/ks.yaml": join(
				kustomization("apps", "apps", fromSecret),
				kustomization("z", "z"),
			),
			"apps/a.yaml": release("a", "{v: '${a}'}"),
			"z/ks.yaml":   kustomization("vars", "vars", "targetNamespace: flux-system"),
			"vars/kustomization.yaml": "secretGenerator: [{name: vars, " +
				"envs: [vars.env], options: {disableNameSuffixHash: true}}]\n",
			"vars/vars.env": "\ufeffa=b\r\n",
		}, outcome: outcome{releases: are(`apps/a {"v":"b"} <apps`)}},
		{
			name: "a Secret's value that breaks the YAML",
			files: with(
				fromSecret,
				core("Secret", "vars", "stringData: {a: '*"+canary+"'}"),
				release("a", "{v: '${a}'}"),
			),
			outcome: outcome{problems: are("apps/all.yaml:11: HelmRelease a: it is not valid YAML once")},
		},
		{
			name: "a Secret's value in a problem",
			files: with(
				fromSecret,
				core("Secret", "vars", "stringData: {a: "+canary+"}"),
				release("a", "{}", "dependsOn: [{name: '${a}'}]"),
			),
			outcome: outcome{releases: are("apps/a {} <apps"), problems: are("depends on HelmRelease apps/***")},
		},
		{
			name:  "a version that loses its quotes",
			files: with("postBuild: {substitute: {v: '1.10'}}", "", release("a", "{}", `releaseName: "${v}"`)),
			outcome: outcome{
				problems: are(
					"apps/all.yaml:12: HelmRelease a: spec.releaseName must be text, " +
						"which it is not once its variable is substituted",
				),
			},
		},
	})
}

func TestSecretsThatCantBeRead(t *testing.T) {
	read := func(ciphertext string) *gitops.Repository {
		cipher := "ENC[AES256_GCM,data:" + ciphertext + ",iv:aXY=,tag:dGFn,type:str]"
		return walk(t, open(t, layout{
			"cluster/ks.yaml": kustomization("apps", "apps", fromSecret),
			"cluster/secrets.yaml": join(
				core("Secret", "vars", "data: {DB_PASSWORD: '"+cipher+"'}\n"+sops),
				strings.Replace(sealed, "vars", "sealed", 1),
			),
			"apps/kustomization.yaml": "resources: [web.yaml]\ngeneratorOptions: {disableNameSuffixHash: true}\n" +
				"secretGenerator: [{name: made, namespace: apps, envs: [a.env], files: [values.yaml]}]\n",
			"apps/a.env":       "token=" + cipher + "\nsops_version=3.9.0\n",
			"apps/values.yaml": "db: {port: 'ENC[AES256_GCM,data:MQ==,type:int]', user: app}\n" + sops,
			"apps/web.yaml": release(
				"web",
				"\n    alone: ${DB_PASSWORD}\n    list: ['${DB_PASSWORD}']\n"+
					"    ${DB_PASSWORD}: key\n    text: |\n      a: ${DB_PASSWORD}",
			),
		}.write(t, t.TempDir())), "cluster", gitops.Options{})
	}
	repo := read("b25l")
	values := strings.Join(summary(repo), "")
	stand := regexp.MustCompile(`placeholder-db-password-[0-9a-f]{6}`).FindString(values)
	outcome{
		releases: are(
			strings.ReplaceAll(`apps/web {"alone":"P","list":["P"],"P":"key","text":"a: P\n"} <apps`, "P", stand),
		),
	}.check(
		t,
		repo,
	)
	if other := strings.Join(summary(read("dHdv")), ""); other == values || len(repo.SecretValues) > 0 {
		t.Errorf("another ciphertext gives %s, and the secret values are %q", other, repo.SecretValues)
	}
	var made corev1.Secret
	err := repo.Get(t.Context(), client.ObjectKey{Namespace: "apps", Name: "made"}, &made)
	if err != nil || len(made.Data) != 2 ||
		!strings.HasPrefix(string(made.Data["token"]), "placeholder-token-") ||
		string(made.Data["values.yaml"]) != "db:\n  port: 1\n  user: app\n"+gitops.TypedMark+"724c388685d2\n" {
		t.Errorf("the generated Secret has %q, %v", made.Data, err)
	}
	for id, want := range map[gitops.ID]gitops.Hiding{
		{"Secret", "flux-system", "vars"}: gitops.Encrypted, {"Secret", "apps", "made"}: gitops.Encrypted,
		{"Secret", "flux-system", "sealed"}: gitops.Produced, {"Secret", "apps", "sealed"}: gitops.NotHidden,
	} {
		err := repo.Get(t.Context(), id.Key(), &corev1.Secret{})
		if repo.Hidden(id) != want || apierrors.IsNotFound(err) == (want == gitops.Encrypted) {
			t.Errorf("%s is %v, and reading it gives %v", id, repo.Hidden(id), err)
		}
	}
}

func TestVariablesFromTheCluster(t *testing.T) {
	cluster := walk(
		t,
		open(
			t,
			layout{
				"vars.yaml": core("Secret", "vars", "stringData: {known: "+canary+", unused: other}"),
			}.write(
				t,
				t.TempDir(),
			),
		),
		".",
		gitops.Options{},
	)
	repo := walk(t, open(t, layout{
		"ks.yaml": join(
			kustomization("apps", "apps", fromSecret),
			external,
		),
		"apps/web.yaml": release("web", "{v: '${known}'}"),
	}.write(t, t.TempDir())), ".", gitops.Options{Cluster: cluster.Objects})
	outcome{releases: are(`apps/web {"v":"` + canary + `"} <apps`)}.check(t, repo)
	if !slices.Equal(repo.SecretValues, []string{canary}) {
		t.Errorf("the secret values are %q", repo.SecretValues)
	}
}
