package source

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func useWebIdentity(t *testing.T, endpoint string, sts *testserver.Server, token string) {
	for name, value := range testserver.WebIdentityEnv(t, endpoint, sts, token) {
		t.Setenv(name, value)
	}
}

// roleStore returns a store that takes only the keys which the mock of STS hands out, and the start of its Bucket.
func roleStore(t *testing.T) (url, spec string) {
	s3 := testserver.NewS3(t, testserver.S3Options{
		AccessKey:    testserver.AWSAccessKey,
		SecretKey:    testserver.AWSSecretKey,
		SessionToken: testserver.AWSSessionToken,
	})
	s3.Put("charts", webChart("1.0.0").In("web"))
	return "http://" + s3.Endpoint, bucketAt(s3.Endpoint)
}

func bucketAt(endpoint string) string {
	return "spec: {bucketName: charts, region: eu-west-1, insecure: true, endpoint: '" + endpoint + "', "
}

func TestWebIdentityForECR(t *testing.T) {
	ecr, sts := testserver.NewECR(t, "", 12*time.Hour), testserver.NewSTS(t, password, time.Hour)
	ecr.Push("charts", webChart("1.0.0"))
	useWebIdentity(t, ecr.API.URL, sts, password)
	w, hr := newWorld(t), release(ociKind, "")
	w.source(ociKind, "oci://"+ecr.Address+"/charts/web", "provider: aws, ref: {tag: 1.0.0}")
	w.gets(hr, "", "web@1.0.0")

	useWebIdentity(t, ecr.API.URL, sts, hush+"-wrong")
	w.restart()
	w.refuses(hr, "", failure.SourceNotReady, "found no identity", "AccessDenied")
}

func TestWebIdentityForS3IsRenewedOnlyWhenDue(t *testing.T) {
	for life, renews := range map[time.Duration]bool{time.Hour: false, time.Minute: true} {
		url, spec := roleStore(t)
		sts := testserver.NewSTS(t, password, life)
		useWebIdentity(t, url, sts, password)
		w, hr := newWorld(t), release(bucketKind, "chart: web")
		w.object(bucketKind, "main", spec+"provider: aws}")
		w.gets(hr, "", "web@1.0.0")
		before := sts.Requests("POST")
		if err := w.settled(hr, time.Now()).Err; err != nil || (sts.Requests("POST") > before) != renews {
			t.Errorf("with keys that last %s, a poll asked for %d more: %v", life, sts.Requests("POST")-before, err)
		}
	}
}

func TestABucketsTokenService(t *testing.T) {
	url, spec := roleStore(t)
	sts, stranger := testserver.NewSTS(t, password, time.Hour), testserver.NewSTS(t, password, time.Hour)
	useWebIdentity(t, url, sts, password)
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	w.object(bucketKind, "main", spec+"provider: aws, sts: {provider: aws, endpoint: '"+sts.URL+"'}}")
	w.gets(hr, "", "web@1.0.0")
	w.object(bucketKind, "main", spec+"provider: aws, sts: {provider: aws, endpoint: '"+stranger.URL+"'}}")
	w.refuses(hr, "", failure.SourceNotReady, "token is not sent to "+stranger.URL)
	if stranger.Requests("") > 0 {
		t.Error("the pod's token went to a service that the Bucket named")
	}

	// A password is the Bucket's own, so it may go to any service and store.
	t.Setenv("AWS_ENDPOINT_URL_S3", sts.URL)
	w.object(bucketKind, "main", spec+"sts: {provider: ldap, endpoint: '"+stranger.URL+"', secretRef: {name: ldap}}}")
	w.login("ldap", password)
	w.gets(hr, "", "web@1.0.0")
	w.login("ldap", hush+"-wrong")
	w.refuses(hr, "", failure.SourceNotReady, "refused the credentials", stranger.URL)
}

func TestThePodsIdentityCannotBeCollected(t *testing.T) {
	url, spec := roleStore(t)
	sts, ecr := testserver.NewSTS(t, password, time.Hour), testserver.NewECR(t, "", time.Hour)
	useWebIdentity(t, url, sts, password)
	t.Setenv("AWS_ENDPOINT_URL_ECR", ecr.API.URL)
	collector := testserver.Serve(t, serving{}, http.NotFoundHandler())
	w := newWorld(t)
	w.object(secretKind, "proxy", fmt.Sprintf("stringData: {address: '%s'}", collector.URL))
	w.secret("tls", map[string][]byte{"ca.crt": testserver.NewAuthority(t).PEM})

	const proxied, ownCA = "provider: aws, proxySecretRef: {name: proxy}, ", "certSecretRef: {name: tls}"
	viaSTS, secure := "sts: {provider: aws, endpoint: '"+sts.URL+"'}", strings.Replace(spec, "insecure: true, ", "", 1)
	for bucket, words := range map[string]string{
		bucketAt(collector.Address) + "provider: aws":            "not sent to " + collector.URL,
		bucketAt(collector.Address) + "provider: aws, " + viaSTS: "not sent to " + collector.URL,
		spec + proxied:            "spec.proxySecretRef",
		secure + proxied + ownCA:  "spec.proxySecretRef",
		secure + proxied + viaSTS: "spec.proxySecretRef",
	} {
		w.object(bucketKind, "main", bucket+"}")
		w.refuses(release(bucketKind, "chart: web"), "", failure.SourceNotReady, words)
	}
	for _, readable := range []string{"insecure: true", ownCA} {
		w.source(ociKind, "oci://"+ecr.Address+"/charts/web", proxied+readable)
		w.refuses(release(ociKind, ""), "", failure.SourceNotReady, "spec.proxySecretRef")
	}
	if n := collector.Requests(""); n > 0 {
		t.Errorf("the source's author got %d requests", n)
	}
}
