package preview_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/sopstest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// withValuesFile is the release web, with one entry in its annotation.
func withValuesFile(source, fields string) string {
	return strings.Replace(release("web"), "metadata: {", "metadata: {annotations: {helmrun.dev/values-from: "+
		"'[{sourceRef: {kind: GitRepository, name: "+source+"}, "+fields+"}]'}, ", 1)
}

func TestAValuesFileInTheCheckout(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write("web.yaml", withValuesFile("fleet", "path: values/web.yaml"))
	r.render().expect(2, "values file GitRepository/fleet:values/web.yaml", "no such file")
	r.write("values/web.yaml", "message: first")
	r.commit()
	r.render().expect(0, "message: first")
	r.write("values/other.yaml", "message: other")
	r.diff().expect(0)
	r.write("values/web.yaml", "message: second")
	r.diff().expect(1, "first -> second")

	r.write("web.yaml", withValuesFile("fleet", "file: values/web.yaml"))
	r.render().expect(2, `unknown field "file"`)
}

func TestAValuesFileInAnotherRepository(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.repos.Init("config").Commit(files{"web.yaml": "message: from-afar # a remark"})
	url := testserver.GitHTTP(t, r.repos, testserver.GitOptions{}) + "/config"
	r.write("web.yaml", withValuesFile("config", "path: web.yaml"),
		sourceOf("GitRepository", "config", "ref: {branch: main}, url: '"+url+"'"))
	r.render().expect(0, "message: from-afar")
	if cached := r.cached("a remark"); len(cached) > 0 {
		t.Errorf("the file is in the cache: %v", cached)
	}
}

func TestAnEncryptedValuesFile(t *testing.T) {
	r, key := newRig(t, app("1.0.0", "# {{ if eq (int .Values.port) 5432 }}{{ fail \"opened\" }}{{ end }}")),
		sopstest.NewAgeKey(t)
	r.write("values/web.yaml", sopstest.Encrypt(t, "{message: "+canary+", port: 1}", key))
	r.write("web.yaml", withValuesFile("fleet", "path: values/web.yaml"))
	r.render().expect(2, "it is encrypted with SOPS", "!ENC[")

	r.write("web.yaml", withValuesFile("fleet", "path: values/web.yaml, decryption: {secretRef: {name: keys}}"))
	r.commit()
	r.render().expect(0, "message: placeholder-message-", "!ENC[")
	r.write("values/web.yaml", sopstest.Encrypt(t, "{message: "+canary+"-new, port: 2}", key))
	r.diff().expect(1, "data.message",
		"the encrypted values in values file GitRepository/fleet:values/web.yaml changed")

	r.write("keys.yaml", secret("keys", files{"team.agekey": string(key.Secret["team.agekey"])}))
	r.render().expect(0, "!placeholder", "!"+canary)
	if cached := r.cached(canary); len(cached) > 0 {
		t.Errorf("a decrypted value is in the cache: %v", cached)
	}
	r.commit()
	r.write("values/web.yaml", sopstest.Encrypt(t, "{message: "+canary+"-newer, port: 2}", key))
	r.diff().expect(1, "data.message", "!"+canary)
	r.write("values/web.yaml", sopstest.Encrypt(t, "{message: "+canary+", port: 5432}", key))
	r.render().expect(2, "web", "!"+canary)
}
