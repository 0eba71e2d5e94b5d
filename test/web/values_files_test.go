package web_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/sopstest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestTheValuesOfFilesAreTraced(t *testing.T) {
	r, key := newRig(t), sopstest.NewAgeKey(t)
	s3 := testserver.NewS3(t, testserver.S3Options{})
	s3.Put("config", map[string]string{
		"web.yaml": "message: from the file", "secret.yaml": sopstest.Encrypt(t, "password: "+canary, key),
	})
	r.Secret("keys", key.Secret)
	r.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: Bucket, metadata: {name: config}, " +
		"spec: {interval: 1h, insecure: true, bucketName: config, endpoint: '" + s3.Endpoint + "'}}")
	r.CreateWith("web", "annotations: {helmrun.dev/values-from: '["+
		"{sourceRef: {kind: Bucket, name: config}, path: web.yaml}, "+
		"{sourceRef: {kind: Bucket, name: config}, path: secret.yaml, decryption: {secretRef: {name: keys}}}]'}")
	r.AwaitRevision("web", 1)
	r.browse(r.serve()).goTo("/releases/$NS/web/values").seeIn("#values",
		`message "from the file" Values file Bucket/config:web.yaml`,
		"password Hidden Values file Bucket/config:secret.yaml").lacks(canary)
}
