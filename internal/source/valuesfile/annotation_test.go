package valuesfile_test

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

func refs(text string) ([]valuesfile.Ref, error) {
	hr := &helmv2.HelmRelease{}
	hr.Namespace, hr.Annotations = "shop", map[string]string{valuesfile.Annotation: text}
	return valuesfile.Refs(hr)
}

const git = "sourceRef: {kind: GitRepository, name: config}"

func TestTheSpellingsOfOneEntry(t *testing.T) {
	for _, text := range []string{
		"- {" + git + ", path: prod/web.yaml}",
		"- {" + git + ", path: ./prod//web.yaml, optional: false}",
		"---\r\n# ours\r\n- " + git + "\r\n  path: /prod/web.yaml\r\n",
		`[{"path": "prod/web.yaml", "sourceRef": {"apiVersion": "source.toolkit.fluxcd.io/v1",
			"kind": "GitRepository", "name": "config", "namespace": "shop"}}]`,
	} {
		if got, err := refs(text); fmt.Sprint(got) != "[GitRepository/config:prod/web.yaml]" || err != nil {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestAMistakeStallsAndIsNamed(t *testing.T) {
	entry := func(fields string) string { return "- {" + git + ", " + fields + "}" }
	for text, want := range map[string]string{
		"":                                     "it is empty",
		"- {a":                                 "not valid YAML",
		git:                                    "not a list",
		"- a.yaml":                             "entry 1 is not like",
		"- {path: a}":                          "lacks sourceRef.kind",
		entry("path: a") + "\n---\n[]":         "goes on after",
		entry("path: a, path: b"):              `"path" already defined`,
		entry("path: a, Optional: true"):       `unknown field "Optional"`,
		entry("path: a, optional: 'true'"):     "string in the field optional",
		entry("optional: true"):                "no path",
		entry("path: a/../../b"):               "leads outside the source",
		entry(`path: prod\web.yaml`):           "forward slashes",
		entry("path: 'prod/*.yaml'"):           "Name one file",
		entry("path: a, decryption: {}"):       "decryption.secretRef.name",
		entry("path: a, decryption: {key: k}"): `unknown field "decryption.key"`,
		entry("path: a, decryption: {provider: kms, secretRef: {name: k}}"): `provider "kms"`,
		"- {sourceRef: {kind: HelmRepository, name: a}, path: a}":           `kind "HelmRepository"`,
		"- {sourceRef: {kind: Bucket, name: other/a}, path: a}":             `name "other/a"`,
		strings.Repeat(entry("path: a")+"\n", 51):                           "50 at most",
	} {
		_, err := refs(text)
		if f := failure.Of(err, ""); f == nil || !f.Stalled || !strings.Contains(f.Message, want) {
			t.Errorf("%.80q gives %v, want a stall with %q", text, err, want)
		}
	}
}
