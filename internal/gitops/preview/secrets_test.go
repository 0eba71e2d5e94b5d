package preview_test

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"
)

const fromSecret = "valuesFrom: [{kind: Secret, name: values}]"

const leaky = `apiVersion: v1
kind: Secret
metadata: {name: made}
data: {password: {{ .Values.password | b64enc }} }
stringData: {fixed: chart-made}
---
apiVersion: example.com/v1
kind: Leak
metadata:
  name: leak
  labels: { {{ .Values.password }}: key }
spec:
  url: postgres://app:{{ .Values.password }}@db/app
  encoded: {{ printf "app:%s" .Values.password | b64enc }}
  upper: {{ upper .Values.password }}
  hash: "{{ sha256sum .Values.password }}"
  database: "{{ .Values.database }}"
  pin: {{ .Values.pin }}
  short: {{ .Values.short }}
  file: |
    public={{ .Values.message }}
    secret={{ .Values.password }}`

func secretValues(password, pin string) string {
	return secret(
		"values",
		files{"values.yaml": "password: " + password + "\npin: " + pin + "\nshort: qz\ndatabase: shop\n"},
	)
}

func TestSecretsAreWiped(t *testing.T) {
	r := newRig(t, app("1.0.0", leaky))
	r.write("web.yaml", release("web", fromSecret), secretValues(canary, "731"),
		release("inline", "values: {password: public, pin: 1, short: a}"))
	r.render("web").
		expect(0, "!"+canary, "!"+strings.ToUpper(canary), "!731", "!qz", "!chart-made",
			"!"+base64.StdEncoding.EncodeToString([]byte(canary))[:12],
			"password: '***'", "url: postgres://app:***@db/app", "hash: '***'", "public=hello", "secret=***",
			"version: 1.0.0", "database: '***'", "namespace: shop")
	r.render("inline").expect(0, "!chart-made", "app:public@db")
	folder := t.TempDir()
	r.render("--show-secrets").expect(0, "app:"+canary+"@db", "pin: 731", "chart-made")
	r.render("--show-secrets", "--output-dir", folder).expect(0)
	if mode := must(os.Stat(folder + "/shop/web.yaml")).Mode(); mode.Perm() != 0o600 {
		t.Errorf("a file of Secrets has the mode %s", mode)
	}
	if found := append(r.cached(canary), r.cached("chart-made")...); len(found) > 0 {
		t.Errorf("the cache has a Secret's value in %s", found)
	}
	r.write(
		"web.yaml",
		release("web", fromSecret),
		secret("values", files{"values.yaml": "fail: bad password " + canary}),
	)
	r.render().expect(2, "shop/web", "***", "!"+canary)
	r.render("--show-secrets").expect(2, "!"+canary)
}

func TestAnErrorHidesASecretThatIsShortOrChanged(t *testing.T) {
	r := newRig(
		t,
		app(
			"1.0.0",
			`{{ fail (printf "the pin %s is weak\nand so is %s here" .Values.short (upper .Values.password)) }}`,
		),
	)
	r.commit()
	r.write("web.yaml", release("web", fromSecret), secretValues(canary, "731"))
	for _, got := range []result{r.render(), r.diff()} {
		got.expect(2, "templates/more.yaml", "the pin *** is weak", "and so is *** here", "!qz",
			"!"+strings.ToUpper(canary))
	}
}

func TestAChangedSecretIsShownWithoutItsValues(t *testing.T) {
	r := newRig(t, app("1.0.0", leaky))
	r.write("web.yaml", release("web", fromSecret), secretValues(canary, "731"))
	r.commit()
	r.write("web.yaml", release("web", fromSecret, "values: {message: edited}"), secretValues(canary, "731"))
	r.diff().
		expect(1, "message: hello -> edited", "+ public=edited", "  secret=***", "!Secret", "!spec.url", "!"+canary)
	r.write("web.yaml", release("web", fromSecret), secretValues("new"+canary, "842"))
	r.diff().
		expect(1, "~ Secret shop/made", "data.password (hidden)", "spec.url (hidden)", "spec.pin (hidden)",
			"+ secret=***", "!data.fixed", "!spec.short")
	for _, format := range []string{"text", "markdown", "json"} {
		r.diff("-o", format).expect(1, "!"+canary, "!"+strings.ToUpper(canary), "!731", "!842")
	}
}

func TestSubstitutedSecretsAreWiped(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write(
		"cluster/all.yaml",
		sourceOf("HelmRepository", "charts", "url: '"+r.charts.URL+"'"),
		secret("settings", files{"DOMAIN": canary}),
		kustomization("apps", "./apps", "postBuild: {substituteFrom: [{kind: Secret, name: settings}]}"),
	)
	r.write(
		"apps/all.yaml",
		release("web", "values: {message: 'web.${DOMAIN}'}"),
		release("broken", "values: {fail: 'no ${DOMAIN}'}"),
		release("labelled", "commonMetadata: {labels: {domain: '${DOMAIN}'}}"),
	)
	r.in("cluster", "render").expect(2, "message: web.***", "domain: '***'", "no ***", "!"+canary)
	if found := r.cached(canary); len(found) > 0 {
		t.Errorf("the cache has a Secret's value in %s", found)
	}
	r.in("cluster", "render", "web", "--show-secrets").expect(0, "web."+canary)
}

func TestASubstitutedSecretIsWipedInAnyForm(t *testing.T) {
	r := newRig(
		t,
		app("1.0.0", "{apiVersion: example.com/v1, kind: Leak, metadata: {name: leak}, spec: {{ toJson .Values }} }"),
	)
	r.write(
		"apps/web.yaml",
		release("web", "values: {message: public}", "valuesFrom: [{kind: ConfigMap, name: values}]"),
	)
	r.write("ks.yaml", kustomization("apps", "apps", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"))
	for _, c := range []struct{ value, use, leak string }{
		{canary, "${v^^}", strings.ToUpper(canary)},
		{canary, "${v:0:9}", canary[:9]},
		{"zq7", "pin-${v}", "zq7"},
		{"zq7k", "pin${v}x", "zq7k"},
		{"{user: " + canary + "}", "${v}", canary},
		{canary + " #more", "${v}", canary},
		{"0x7fffabc", "${v}", "134216380"},
	} {
		r.write("vars.yaml", secret("vars", files{"v": c.value}))
		r.write(
			"apps/values.yaml",
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values, namespace: $NS}\n"+
				"data:\n  values.yaml: |\n    a: "+c.use,
		)
		r.write(
			"apps/inline.yaml",
			"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: inline, namespace: $NS}\n"+
				"spec:\n  interval: 1h\n  "+from("HelmRepository", "charts", "app")+"\n  values:\n    a: "+c.use,
		)
		r.render("--show-secrets").expect(0, c.leak)
		r.render().expect(0, "!"+c.leak, "***", "message: public")
		if found := r.cached(c.leak); len(found) > 0 {
			t.Errorf("the cache has %s in %s", c.leak, found)
		}
	}
}

func TestASecretStaysOneWhenAParentPassesItOn(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write(
		"ks.yaml",
		secret("vars", files{"v": canary}),
		kustomization("outer", "outer", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
	)
	r.write("inner/web.yaml", release("web", "values: {message: '${w^^}'}"))
	for _, postBuild := range []string{"substitute: {w: '${v}'}", "substituteFrom: [{kind: ConfigMap, name: passed}]"} {
		r.write("outer/ks.yaml", kustomization("inner", "inner", "postBuild: {"+postBuild+"}"),
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: passed, namespace: $NS}, data: {w: '${v}'}}")
		r.render().expect(0, "!"+strings.ToUpper(canary), "message: '***'")
	}
}

func TestAChangedEncryptedNumberIsNoted(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	seal := func(data string) {
		r.write("values.yaml", "port: ENC[AES256_GCM,data:"+data+",iv:aQ==,tag:dA==,type:int]\nsops: {version: 3.9.0}")
	}
	r.write("web.yaml", release("web", fromSecret))
	r.write("kustomization.yaml", "resources: [charts.yaml, web.yaml]\n"+
		"secretGenerator: [{name: values, namespace: $NS, "+
		"files: [values.yaml], options: {disableNameSuffixHash: true}}]")
	seal("b2xk")
	r.commit()
	r.diff().expect(0, "No changes.")
	seal("bmV3")
	r.diff().expect(1, "the encrypted values in Secret shop/values changed")
}

func TestSecretsThatTheRepositoryLacks(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write("web.yaml", release("web", fromSecret))
	r.render().expect(2, "Secret shop/values", "--allow-missing-secrets")
	r.render("--allow-missing-secrets").expect(0, "left out", "message: hello")
	r.write("values.yaml", externalSecret("values"))
	r.render().expect(0, "made in the cluster", "message: hello")

	r.write("values.yaml", encrypted("values", "values.yaml", "YQ=="))
	r.render().expect(0, "encrypted", "message: hello")
	r.commit()
	r.write("values.yaml", encrypted("values", "values.yaml", "Yg=="))
	r.diff().expect(1, "the encrypted values in Secret shop/values changed")

	r.write(
		"web.yaml",
		release("web", "valuesFrom: [{kind: Secret, name: values, valuesKey: note, targetPath: message}]"),
	)
	r.write("values.yaml", encrypted("values", "note", "YQ=="))
	r.render().expect(0, "message: placeholder-note-", "!ENC[")
}
