package preview_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// byKeys makes objects, a list, text and hooks in the order of a map.
const byKeys = `
{{- range keys .Values.m }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: of-{{ . }} }
data: {value: "{{ get $.Values.m . }}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-{{ randAlpha 5 | lower }}
  annotations: {helm.sh/hook: pre-upgrade}
data: {for: {{ . }}, value: "{{ get $.Values.m . }}"}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: all
  finalizers: [{{ range keys .Values.m }}example.com/{{ . }}, {{ end }}]
  annotations: {sum: {{ keys .Values.m | toJson | sha256sum }}, at: "{{ now }}", id: {{ uuidv4 }} }
data: {values: {{ values .Values.m | join " " | quote }} }`

const (
	fourKeys    = "values: {m: {a: 1, b: 2, c: 3, d: 4}}"
	oneIsEdited = "values: {m: {a: 1, b: 2, c: 9, d: 4}}"

	editOfOneKey = `~ ConfigMap $NS/all
    ~ data.values: 1 2 3 4 -> 1 2 9 4
~ ConfigMap $NS/of-c
    ~ data.value: "3" -> "9"
> ConfigMap $NS/hook-(random) (pre-upgrade hook, unchanged)
> ConfigMap $NS/hook-(random) (pre-upgrade hook, unchanged)
~ ConfigMap $NS/hook-(random) (pre-upgrade hook)
    ~ data.value: "3" -> "9"
> ConfigMap $NS/hook-(random) (pre-upgrade hook, unchanged)

Changes in 1 HelmRelease. Objects: 0 added, 2 changed, 0 removed; 4 hooks will run (1 new or changed).
`
)

// always runs a command 100 times, and wants one answer.
func (r *rig) always(code int, want string, command func() result) {
	r.Helper()
	want = strings.ReplaceAll(want, "$NS", r.namespace)
	for run := range 100 {
		if got := command().expect(code); got.out+got.err != want {
			r.Fatalf("run %d: %s", run, cmp.Diff(want, got.out+got.err))
		}
	}
}

func TestMapOrderGivesOneDiff(t *testing.T) {
	r := newRig(t, app("1.0.0", byKeys))
	r.write("web.yaml", release("web", fourKeys))
	r.commit()
	r.write("web.yaml", release("web", oneIsEdited))
	r.always(1, "HelmRelease shop/web changed (app@1.0.0)\n"+editOfOneKey, func() result { return r.diff() })
}

func TestMapOrderGivesOneLiveDiff(t *testing.T) {
	r := newLiveRig(t, app("1.0.0", byKeys))
	r.write("web.yaml", release("web", fourKeys))
	r.apply()
	r.live(".").expect(0, "No changes.")
	r.write("web.yaml", release("web", oneIsEdited))
	r.always(1, "HelmRelease $NS/web changed (app@1.0.0)\n"+editOfOneKey, func() result { return r.live(".") })
}

func TestRenderGivesTheSameBytes(t *testing.T) {
	r := newRig(t, app("1.0.0", dice, byKeys))
	r.write("web.yaml", release("web", fourKeys))
	// With --show-secrets, no render comes from the cache.
	first := r.render("--show-secrets").expect(0, "stand-ins, which anyone can compute")
	r.always(0, first.out+first.err, func() result { return r.render("--show-secrets") })

	names := map[string]bool{}
	for _, o := range first.objects() {
		names[o.GetName()] = true
	}
	if len(names) != len(first.objects()) {
		t.Errorf("objects with random names share one:\n%s", first.out)
	}
	wiped := r.render().expect(0, "!warning").out
	r.cache = t.TempDir()
	if diff := cmp.Diff(wiped, r.render().out); diff != "" {
		t.Error(diff)
	}
}

func TestAPostRendererTakesObjectsWithRandomNames(t *testing.T) {
	const (
		twins = "{{ range until 2 }}\n---\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ randAlpha 5 | lower }} }}\n{{ end }}"
		patched = `postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, ` +
			`patch: '[{"op": "add", "path": "/immutable", "value": true}]'}]}}]`
	)
	r := newRig(t, app("1.0.0", twins))
	r.write("web.yaml", release("web", patched))
	r.commit()
	r.write("web.yaml", release("web", patched, "values: {message: edited}"))
	r.diff().expect(1, "hello -> edited", "0 added, 1 changed, 0 removed", "!(random)")
}

// besideRandom has a value that changes in, beside and between random ones.
const besideRandom = `
{{- $v := .Values.v }}
apiVersion: v1
kind: ConfigMap
metadata: {name: mixed}
data:
  between: a={{ randAlpha 8 }} b={{ $v }} c={{ randAlpha 9 }}
  word: {{ $v }}{{ randAlpha 8 }}
  longer: {{ randAlpha (len $v) }}
  hashed: {{ print $v (randAlpha 8) | sha256sum | quote }}
  encoded: {{ print $v ":" (randAlpha 8) | b64enc }}
  login: {{ htpasswd "admin" $v }}
  sealed: {{ encryptAES "key" $v }}
  cert: {{ (genSelfSignedCertWithKey "web" nil (list $v) 1 (genPrivateKey "ecdsa")).Cert | b64enc }}
  same: {{ randAlpha 8 }} {{ randBytes 7 }} {{ now | date "Mon Jan 2 15:04:05 2006" }} {{ bcrypt "a" }}
  sameCert: {{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert | b64enc }}
  sameNumber: "{{ randInt 0 2 }}"`

var changesBesideRandom = []string{
	"data.between: a=(random) b=old c=(random) -> a=(random) b=newer c=(random)",
	"data.word (random, and made from something that changed)",
	"data.longer (random", "data.hashed (random", "data.encoded (random", "data.login (random", "data.sealed (random",
	"data.cert (random", "!data.same",
}

func TestNoChangeIsHiddenAsRandom(t *testing.T) {
	r := newLiveRig(t, app("1.0.0", "\n#\n"+besideRandom))
	r.write("web.yaml", release("web", "values: {v: old}"))
	r.commit()
	r.apply()
	r.live(".").expect(0, "No changes.")
	r.write("web.yaml", release("web", "values: {v: newer}"))
	r.diff().expect(1, changesBesideRandom...)
	r.live(".").expect(1, changesBesideRandom...)

	r.write("web.yaml", release("web", "values: {v: old}"))
	configMaps := r.kube.CoreV1().ConfigMaps(r.namespace)
	mixed := must(configMaps.Get(t.Context(), "mixed", metav1.GetOptions{}))
	mixed.Data["longer"] = "by-hand"
	must(configMaps.Update(t.Context(), mixed, metav1.UpdateOptions{}))
	r.live(".").expect(1, "data.longer: by-hand -> (random)", "!data.word")
}

func TestRandomValuesFromSecretsStayHidden(t *testing.T) {
	r := newRig(t, app("1.0.0", "\n#\n"+besideRandom))
	r.write("web.yaml", release("web", fromSecret), secret("values", files{"values.yaml": "v: old" + canary}))
	r.commit()
	r.write("web.yaml", release("web", fromSecret), secret("values", files{"values.yaml": "v: new" + canary}))
	first := r.diff().expect(1, "data.between", "data.login", "data.cert", "data.hashed", "!data.same", "!"+canary)
	if diff := cmp.Diff(first.out, r.diff().out); diff != "" {
		t.Error(diff)
	}
	r.render().expect(0, "hashed: '***'", "!"+canary)
}
