package values_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// withFiles returns a HelmRelease with a file for each text. One that begins with "secret " was encrypted.
func withFiles(inline string, texts ...string) (hr *helmv2.HelmRelease, files []valuesfile.File) {
	hr = &helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: []byte(inline)}}}
	hr.Annotations = map[string]string{}
	for i, text := range texts {
		file, decryption := valuesfile.File{Key: "uid"}, ""
		if text, file.Decrypted = strings.CutPrefix(text, "secret "); file.Decrypted {
			decryption = "decryption: {secretRef: {name: keys}}"
		}
		file.Name, file.Digest, file.Text = fmt.Sprintf("Bucket/b:%d.yaml", i), "sha256:0", []byte(text)
		files = append(files, file)
		hr.Annotations[valuesfile.Annotation] += fmt.Sprintf(
			"- {sourceRef: {kind: Bucket, name: b}, path: %d.yaml, %s}\n", i, decryption)
	}
	return hr, files
}

func TestHowAValuesFileIsRead(t *testing.T) {
	const cipher = "'ENC[AES256_GCM,data:canary,type:str]'"
	for text, want := range map[string]string{
		"":                                 `{}`,
		"\ufeffa: 1\r\n":                   `{"a":1}`,
		"\xff\xfea\x00:\x00 \x001\x00":     `{"a":1}`,
		"---\na: 1\n---\n# the end\n":      `{"a":1}`,
		"sops: {enabled: true}":            `{"sops":{"enabled":true}}`,
		"a: 1\n---\nb: canary":             "values after its first YAML document",
		"a: [canary":                       "not valid YAML",
		"- canary":                         "not a YAML map",
		"sops: {mac: m}\na: " + cipher:     "it is encrypted with SOPS",
		"a: [{b: " + cipher + "}]":         "lacks the key sops",
		"a: {sops: {mac: " + cipher + "}}": `{"a":{"sops":`,
	} {
		hr, files := withFiles("{}", text)
		composed, err := values.Compose(t.Context(), nil, hr, 0, files...)
		got, _ := json.Marshal(composed.Values)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) || err != nil && strings.Contains(err.Error(), "canary") {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestNothingIsComposedWithoutItsFiles(t *testing.T) {
	hr, files := withFiles("{}", "secret a: 1")
	files[0].Decrypted = false
	for _, given := range [][]valuesfile.File{nil, files} {
		if _, err := values.Compose(t.Context(), nil, hr, 0, given...); err == nil {
			t.Errorf("the values were composed from %v", given)
		}
	}
}

func TestADecryptedFileCountsAsASecret(t *testing.T) {
	hr, files := withFiles(`{"c": "inline"}`, "{a: first, b: first, c: first}", "secret b: canary")
	composed, err := values.Compose(t.Context(), nil, hr, 0, files...)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(composed.Values, composed.Public(), composed.Secrets, decide.IsKeyed(composed.Fingerprint()))
	if want := "map[a:first b:canary c:inline] map[a:first b:<nil> c:inline] [canary] true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	trace, err := values.TraceOf(t.Context(), nil, hr, nil, 0, files...)
	got = fmt.Sprint(err, trace.Problems)
	for _, value := range trace.Values {
		got += fmt.Sprintf(", %s=%s %s %s", value.Path, value.Text, value.Origin.Kind, value.Origin.File)
	}
	if want := `<nil> [], a="first" file Bucket/b:0.yaml, b= file Bucket/b:1.yaml, c="inline" inline `; got != want {
		t.Errorf("the trace is %s, want %s", got, want)
	}
}
