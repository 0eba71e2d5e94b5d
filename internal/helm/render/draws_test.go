package render_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/helm/render"
)

// notes renders a template as a chart's notes, which need not be YAML.
func notes(t *testing.T, template string, in render.Input) (*render.Output, error) {
	t.Helper()
	in.Chart, _ = load(t, files{"templates/NOTES.txt": template})
	return render.Render(t.Context(), in)
}

func mustNotes(t *testing.T, template string, standIns render.StandIns) *render.Output {
	t.Helper()
	out, err := notes(t, template, render.Input{StandIns: standIns})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestMapsAndSubchartsComeInOneOrder(t *testing.T) {
	content := files{
		"values.yaml":         "{m: {d: 4, a: 1, c: 3, b: 2}, text: '{{ keys .Values.m }}'}",
		"templates/NOTES.txt": `{{ keys .Values.m (dict "0" 0) }} {{ values .Values.m }} {{ tpl .Values.text . }}`,
	}
	for _, name := range []string{"x", "y1", "z"} {
		content["charts/"+name+"/Chart.yaml"] = strings.Replace(chartYAML, "web", name, 1)
		content["charts/"+name+"/crds/crd.yaml"] = "apiVersion: apiextensions.k8s.io/v1\n" +
			"kind: CustomResourceDefinition\nmetadata: {name: " + name + "}"
	}
	for range 100 {
		ch, _ := load(t, content)
		out, err := render.Render(t.Context(), render.Input{Chart: ch})
		if err != nil {
			t.Fatal(err)
		}
		got := out.Notes
		for _, crd := range out.CRDs {
			got += " " + crd.GetName()
		}
		if want := "[a b c d 0] [1 2 3 4] [a b c d] x y1 z"; got != want || out.Random {
			t.Fatalf("got %q (random: %t), want %q", got, out.Random, want)
		}
	}
}

func TestEveryRandomFunctionHasAStandInThatNoDeployGets(t *testing.T) {
	const key, ca = `(genPrivateKey "ecdsa")`, `(genCAWithKey "ca" 1 (genPrivateKey "ecdsa"))`
	for _, call := range []string{
		"randAlpha 20", "randAlphaNum 20", "randAscii 20", "randNumeric 20", "randBytes 20", "randInt 0 1000000000",
		"uuidv4", `shuffle "abcdefghijklmnopqrstuvwxyz"`, `bcrypt "a"`, `htpasswd "a" "b"`, `encryptAES "a" "b"`, key,
		`genCA "a" 1`, ca, `genSelfSignedCert "a" nil nil 1`, `genSelfSignedCertWithKey "a" nil nil 1 ` + key,
		`genSignedCert "a" nil (list "a") 1 ` + ca, `genSignedCertWithKey "a" nil nil 1 ` + ca + " " + key,
		"now", `date "15:04:05.000000000" ""`, `dateInZone "05.000000000" nil "UTC"`, `tpl "{{ uuidv4 }}" .`,
	} {
		t.Run(call, func(t *testing.T) {
			with := func(standIns render.StandIns) string {
				out := mustNotes(t, "{{ "+call+" }}", standIns)
				if !out.Random {
					t.Error("the render does not say that it is random")
				}
				return out.Notes
			}
			for _, standIns := range []render.StandIns{render.ForPrinting, render.ForComparing, render.ForContrast} {
				if first, second := with(standIns), with(standIns); first != second {
					t.Errorf("stand-ins %d gave %q and %q", standIns, first, second)
				}
			}
			if got := with(render.ForComparing); got == with(render.ForContrast) {
				t.Errorf("%q has no contrast", got)
			}
			// The same worker has just rendered with stand-ins.
			if got := with(render.NoStandIns); got == with(render.NoStandIns) {
				t.Errorf("two deploys got %q", got)
			}
		})
	}
}

func TestStandInsServeAsTheRealValuesDo(t *testing.T) {
	for template, want := range map[string]string{
		`{{ encryptAES "key" "text" | decryptAES "key" }}`:                                        "text",
		`{{ randAlphaNum 7 | len }} {{ randBytes 5 | b64dec | len }} {{ randInt 3 4 }}`:           "7 5 3",
		`{{ $c := genCA "a" 1 }}{{ (buildCustomCert (b64enc $c.Cert) (b64enc $c.Key)) | empty }}`: "false",
		`{{ now | date "2006-01" }} {{ date "2006" 100000 }}`:                                     "2030-06 1970",
		`{{ now | dateModify "-2h" | ago }}`:                                                      "2h0m0s",
		`{{ now | dateModify "-49h" | durationRound }} {{ durationRound "61s" }}`:                 "2d 1m",
		`{{ if eq uuidv4 uuidv4 }}{{ fail "they must differ" }}{{ end }}differ`:                   "differ",
	} {
		in := render.Input{StandIns: render.ForComparing, Now: time.Date(2030, 6, 15, 0, 0, 0, 0, time.UTC)}
		if out, err := notes(t, template, in); err != nil {
			t.Errorf("%s: %v", template, err)
		} else if out.Notes != want {
			t.Errorf("%s gave %q, want %q", template, out.Notes, want)
		}
	}
	badAddress := `{{ genSelfSignedCert "a" (list "not an address") nil 1 }}`
	if _, err := notes(t, badAddress, render.Input{StandIns: render.ForComparing}); err == nil {
		t.Error("a call that fails a deploy has passed")
	}
}

func TestWhatAStandInDependsOn(t *testing.T) {
	hash := func(standIns render.StandIns, before, password string) string {
		return mustNotes(t, fmt.Sprintf("%s{{ bcrypt %q }}", before, password), standIns).Notes
	}
	const otherCall = `{{ $_ := bcrypt "a" }}`
	if hash(render.ForComparing, "", "a") == hash(render.ForComparing, "", "b") {
		t.Error("a comparison would miss the change of an argument")
	}
	if hash(render.ForComparing, "", "a") != hash(render.ForComparing, otherCall, "a") {
		t.Error("a comparison would take a further call for a change of this one")
	}
	if hash(render.ForPrinting, "", "a") != hash(render.ForPrinting, "", "b") {
		t.Error("a guess of the password could be checked against what is printed")
	}
	if hash(render.ForPrinting, "", "a") == hash(render.ForPrinting, otherCall, "a") {
		t.Error("two calls print the same")
	}
}
