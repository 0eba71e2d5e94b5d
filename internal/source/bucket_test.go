package source

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/testing/testcloud"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	gcsHost  = "storage.googleapis.com"
	blobHost = "shop.blob.core.windows.net"
)

// serveBucket serves a bucket with the chart web that only one principal may read, and returns the start of its spec.
func serveBucket(t *testing.T, c *testcloud.Cloud, provider, reader string) string {
	files, endpoint := webChart("1.0.0").In("web"), ""
	switch provider {
	case cloud.GCP:
		store := &testserver.GCS{Admits: func(token string) bool { return c.GooglePrincipal(token) == reader }}
		store.Put(files)
		endpoint = gcsHost
		c.Handle(gcsHost, store)
	case cloud.Azure:
		store := &testserver.AzureBlob{Admits: func(token string) bool {
			return c.AzurePrincipal(token, "https://storage.azure.com/.default") == reader
		}}
		store.Put(files)
		endpoint = "https://" + blobHost
		c.Handle(blobHost, store)
	default:
		keys := testcloud.AWSKeys(reader)
		store := testserver.NewS3(t, testserver.S3Options{
			AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
		})
		store.Put("charts", files)
		t.Setenv("AWS_ENDPOINT_URL_S3", "http://"+store.Endpoint)
		return bucketAt(store.Endpoint) + "provider: aws, "
	}
	return "spec: {bucketName: charts, provider: " + provider + ", endpoint: '" + endpoint + "', "
}

func TestBucketsWithCloudIdentities(t *testing.T) {
	for _, provider := range []string{cloud.AWS, cloud.Azure, cloud.GCP} {
		t.Run(provider+" as helmrun", func(t *testing.T) {
			c := testcloud.New(t)
			w, hr := newWorld(t), release(bucketKind, "chart: web")
			w.object(bucketKind, "main", serveBucket(t, c, provider, testcloud.Pod)+"}")
			w.gets(hr, "", "web@1.0.0")
			before := c.Requests("POST")
			if err := w.settled(hr, time.Now()).Err; err != nil || c.Requests("POST") > before {
				t.Errorf("a poll asked for %d more tokens: %v", c.Requests("POST")-before, err)
			}

			w.opts.Trust = trustNone
			reason := failure.AccessDenied
			if provider == cloud.Azure {
				reason = failure.SourceNotReady
			}
			w.refuses(hr, "", reason, "helmrun's own cloud identity", "serviceAccountName")
		})
		t.Run(provider+" as a ServiceAccount", func(t *testing.T) {
			c := testcloud.New(t)
			w, hr := newWorld(t), release(bucketKind, "chart: web")
			w.opts.Trust = trustNone
			spec := serveBucket(t, c, provider, "shop/reader")
			for _, name := range []string{"reader", "stranger"} {
				w.account(name, c.Trust(provider, home, name))
			}
			w.object(bucketKind, "main", spec+"serviceAccountName: reader}")
			w.gets(hr, "", "web@1.0.0")
			w.object(bucketKind, "main", spec+"serviceAccountName: stranger}")
			w.refuses(hr, "", failure.SourceNotReady, "Bucket shop/main", "/charts: ")
			w.object(bucketKind, "main", spec+"serviceAccountName: absent}")
			w.refuses(hr, "", failure.SourceNotReady, "ServiceAccount shop/absent does not exist")

			w.object(bucketKind, "main", spec+"serviceAccountName: reader}")
			guest := release(bucketKind, "chart: web")
			guest.Namespace, guest.Spec.Chart.Spec.SourceRef.Namespace = "guest", home
			w.opts.AllowCrossNamespace = true
			w.refuses(guest, "", failure.AccessDenied, "is not shared")
		})
	}
}

func TestAServiceAccountsTokenIsTradedAtTheBucketsSTS(t *testing.T) {
	const regional, private = "sts.eu-west-1.amazonaws.com", "vpce-0a1.sts.eu-west-1.vpce.amazonaws.com"
	c := testcloud.New(t)
	c.Handle(private, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = regional
		c.ServeHTTP(w, r)
	}))
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	w.opts.Trust = trustNone
	w.account("reader", c.Trust(cloud.AWS, home, "reader"))
	at := func(reader, endpoint string) {
		w.object(bucketKind, "main", serveBucket(t, c, cloud.AWS, reader)+
			"serviceAccountName: reader, sts: {provider: aws, endpoint: '"+endpoint+"'}}")
	}
	at("shop/reader", "https://"+private)
	w.gets(hr, "", "web@1.0.0")
	if got, all := c.Requests(private), c.Requests(regional); got == 0 || got != all {
		t.Errorf("%d of %d requests went to spec.sts.endpoint", got, all)
	}

	at(testcloud.Pod, "https://"+private)
	w.refuses(hr, "", failure.SourceNotReady, "refused the credentials")
	if got, err := w.preview(someUser{}, hr); got != "web@1.0.0" {
		t.Errorf("a preview as its user got %q, %v", got, err)
	}

	collector := testserver.Serve(t, serving{}, http.NotFoundHandler())
	at("shop/reader", collector.URL)
	w.refuses(hr, "", failure.SourceNotReady, "token is not sent to "+collector.URL)
	if collector.Requests("") > 0 {
		t.Error("the token went to a service that the Bucket named")
	}

	t.Setenv("AWS_ENDPOINT_URL_STS", "https://"+regional)
	w.restart()
	before := c.Requests(private)
	at("shop/reader", "https://"+private)
	w.gets(hr, "", "web@1.0.0")
	if c.Requests(private) > before {
		t.Error("spec.sts.endpoint came before the operator's")
	}
}

func TestABucketInAFileIsHeldToTheRulesOfItsCRD(t *testing.T) {
	testcloud.New(t)
	const account, sts = "serviceAccountName: reader, ", "sts: {endpoint: 'https://sts.test', "
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	for spec, want := range map[string]string{
		account: "set spec.provider to aws, azure or gcp",
		account + "provider: gcp, secretRef: {name: key}":     "with spec.secretRef",
		account + "provider: aws, " + sts + "provider: ldap}": "only the provider aws and an endpoint",
		"provider: azure, " + sts + "provider: aws}":          "spec.sts with provider azure",
		"provider: oracle": "spec.provider oracle",
	} {
		w.object(bucketKind, "main", bucketAt("store.test")+spec+"}")
		w.refuses(hr, "", failure.Unsupported, "Bucket shop/main", want)
	}
}

// Azure has three ways to refuse a stranger, by the API's version and the account's settings.
func TestAPrivateContainerIsReadAsHelmrunHoweverItRefuses(t *testing.T) {
	for code, status := range map[string]int{
		"NoAuthenticationInformation": http.StatusUnauthorized,
		"ResourceNotFound":            http.StatusNotFound,
		"PublicAccessNotPermitted":    http.StatusConflict,
	} {
		c := testcloud.New(t)
		store := &testserver.AzureBlob{Admits: func(token string) bool {
			return c.AzurePrincipal(token, cloud.AzureStorageScope) == testcloud.Pod
		}}
		store.Put(webChart("1.0.0").In("web"))
		c.Handle(blobHost, intercept("", func(w http.ResponseWriter, r *http.Request) bool {
			isAnonymous := r.Header.Get("Authorization") == ""
			if isAnonymous {
				w.Header().Set("X-Ms-Error-Code", code)
				w.WriteHeader(status)
			}
			return isAnonymous
		})(store))
		w := newWorld(t)
		w.object(bucketKind, "main", "spec: {bucketName: charts, provider: azure, endpoint: 'https://"+blobHost+"'}")
		w.gets(release(bucketKind, "chart: web"), "", "web@1.0.0")
	}
}

func TestABucketsTokenCannotBeCollected(t *testing.T) {
	c := testcloud.New(t)
	collector := testserver.Serve(t, serving{}, http.NotFoundHandler())
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	w.object(secretKind, "proxy", "stringData: {address: '"+collector.URL+"'}")
	w.secret("tls", map[string][]byte{"ca.crt": testserver.NewAuthority(t).PEM})
	for _, provider := range []string{cloud.AWS, cloud.Azure, cloud.GCP} {
		w.account("reader", c.Trust(provider, home, "reader"))
		spec := serveBucket(t, c, provider, "shop/reader") + "serviceAccountName: reader, "
		w.object(bucketKind, "main", spec+"proxySecretRef: {name: proxy}, certSecretRef: {name: tls}}")
		w.refuses(hr, "", failure.SourceNotReady, "spec.proxySecretRef")
		w.object(bucketKind, "main", bucketAt(collector.Address)+"serviceAccountName: reader, provider: "+provider+"}")
		w.refuses(hr, "", failure.SourceNotReady, "not sent to "+collector.URL)
	}
	if n := collector.Requests("") + c.Requests(""); n > 0 {
		t.Errorf("%d requests were made", n)
	}
}

// Only a Bucket with no secretRef asks for helmrun's identity, so a Secret that lacks a key must not get it.
func TestAnIncompleteSecretIsNotMadeUpForByHelmrunsIdentity(t *testing.T) {
	c := testcloud.New(t)
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	for _, provider := range []string{cloud.AWS, cloud.Azure, cloud.GCP} {
		w.object(bucketKind, "main", serveBucket(t, c, provider, testcloud.Pod)+"secretRef: {name: login}}")
		for _, data := range []string{
			"{}", "{authorityHost: login.microsoftonline.com}", "{serviceaccount: '{}', accesskey: a, sasKey: ''}",
			"{tenantId: shop.example, clientId: app, clientSecret: ''}",
		} {
			w.object(secretKind, "login", "stringData: "+data)
			w.refuses(hr, "", failure.SourceNotReady, "spec.secretRef")
		}
	}
	if n := c.Requests(""); n > 0 {
		t.Errorf("%d requests were made", n)
	}
}

func TestAPublicContainerNeedsNoIdentity(t *testing.T) {
	c, store := testcloud.New(t), &testserver.AzureBlob{Public: true}
	store.Put(webChart("1.0.0").In("web"))
	c.Handle(blobHost, store)
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	w.object(bucketKind, "main", "spec: {bucketName: charts, provider: azure, endpoint: 'https://"+blobHost+"'}")
	w.gets(hr, "", "web@1.0.0")
	w.opts.Trust = trustNone
	w.gets(hr, "", "web@1.0.0")
	if n := c.Requests("") - c.Requests(blobHost); n > 0 {
		t.Errorf("%d requests went to token services", n)
	}
}

func TestAManagedIdentityIsHelmrunsOwn(t *testing.T) {
	const clientID = "00001111-aaaa-2222-bbbb-3333cccc4444"
	c := testcloud.New(t)
	// With these two variables, the SDK asks this server in place of the node's metadata service.
	service := testserver.Serve(t, serving{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("client_id") != clientID || query.Get("resource") != "https://storage.azure.com" {
			http.Error(w, "{}", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"access_token": "` + password + `", "expires_in": 60, "token_type": "Bearer"}`))
	}))
	t.Setenv("IDENTITY_ENDPOINT", service.URL)
	t.Setenv("IDENTITY_HEADER", "set")
	store := &testserver.AzureBlob{Admits: func(token string) bool { return token == password }}
	store.Put(webChart("1.0.0").In("web"))
	c.Handle(blobHost, store)

	w, hr := newWorld(t), release(bucketKind, "chart: web")
	w.object(bucketKind, "main", "spec: {bucketName: charts, provider: azure, endpoint: 'https://"+blobHost+"', "+
		"secretRef: {name: identity}}")
	w.object(secretKind, "identity", "stringData: {clientId: "+clientID+"}")
	w.gets(hr, "", "web@1.0.0")
	w.object(secretKind, "identity", "stringData: {clientId: "+strings.ReplaceAll(clientID, "a", "f")+"}")
	w.refuses(hr, "", failure.SourceNotReady, "managed identity", "node")

	w.object(secretKind, "identity", "stringData: {clientId: "+clientID+"}")
	before := service.Requests("")
	if _, err := w.preview(nil, hr); err == nil || !strings.Contains(err.Error(), "not public") {
		t.Errorf("a preview with no user got %v", err)
	}
	w.opts.Trust = trustNone
	w.refuses(hr, "", failure.AccessDenied, "names a managed identity", "trusted namespace")
	if service.Requests("") > before {
		t.Error("a token was asked for")
	}
}

func TestABucketsKeyIsTradedOnceAndNotForAMirror(t *testing.T) {
	c := testcloud.New(t)
	store := &testserver.GCS{Admits: func(token string) bool { return token == testserver.GoogleKeyToken }}
	store.Put(webChart("1.0.0").In("web"))
	c.Handle(gcsHost, store)
	c.Handle(testserver.GoogleTokenHost, http.HandlerFunc(testserver.GoogleKeyTokens))
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	w.opts.Trust = trustNone
	w.secret("key", map[string][]byte{"serviceaccount": []byte(testserver.GoogleKey(nil))})
	w.object(bucketKind, "main", "spec: {bucketName: charts, provider: gcp, endpoint: "+gcsHost+
		", secretRef: {name: key}}")
	w.gets(hr, "", "web@1.0.0")
	before := c.Requests(testserver.GoogleTokenHost)
	if err := w.settled(hr, time.Now()).Err; err != nil {
		t.Error(err)
	}

	google, azure := &testserver.GCS{}, &testserver.AzureBlob{Public: true}
	google.Put(webChart("2.0.0").In("web"))
	azure.Put(webChart("3.0.0").In("web"))
	noCredentials := serving{Wrap: intercept("", func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" || r.URL.Query().Has("sig") {
			t.Errorf("credentials came with %s to a mirror", r.URL.Path)
		}
		return false
	})}
	w.opts.Mirrors = mirror.List{
		{From: gcsHost, To: testserver.Serve(t, noCredentials, http.StripPrefix("/gcs", google)).URL + "/gcs"},
		{From: blobHost, To: testserver.Serve(t, noCredentials, azure).URL},
	}
	w.gets(hr, "", "web@2.0.0")
	w.object(bucketKind, "main", "spec: {bucketName: charts, provider: azure, endpoint: 'https://"+blobHost+
		"/?sig="+hush+"', serviceAccountName: absent}")
	w.gets(hr, "", "web@3.0.0")
	if got := c.Requests(testserver.GoogleTokenHost); got != before {
		t.Errorf("the key was traded %d more times", got-before)
	}
}

// someUser has no logins, and lets a Client use the process's cloud identities.
type someUser struct{}

func (someUser) Registry(name.Repository) authn.Authenticator   { return authn.Anonymous }
func (someUser) Repository(*url.URL) (map[string][]byte, error) { return nil, nil }

type noStore struct{}

func (noStore) Get(string) ([]byte, bool) { return nil, false }
func (noStore) Put(string, []byte)        {}

// preview gets the releases' charts with one Client, and names them.
func (w *world) preview(user User, releases ...*helmv2.HelmRelease) (string, error) {
	c := NewClient(w.t.Context(), ClientOptions{User: user, Store: noStore{}})
	defer c.Close()
	files := &Files{Objects: w, Withheld: func(client.ObjectKey) bool { return false }}
	var got []string
	for _, hr := range releases {
		request, err := c.Request(w.t.Context(), files, hr)
		if err != nil {
			return "", err
		}
		chart, _, err := request.Fetch(w.t.Context())
		if err != nil {
			return "", err
		}
		got = append(append(got, chart.String()), request.Skipped...)
	}
	return strings.Join(got, " "), nil
}

func TestAPreviewReadsABucketAsItsUserOrAnonymously(t *testing.T) {
	c := testcloud.New(t)
	w, hr := newWorld(t), release(bucketKind, "chart: web")
	for _, provider := range []string{cloud.AWS, cloud.Azure, cloud.GCP} {
		for _, account := range []string{"", "serviceAccountName: reader"} {
			w.object(bucketKind, "main", serveBucket(t, c, provider, testcloud.Pod)+account+"}")
			if got, err := w.preview(someUser{}, hr); got != "web@1.0.0" {
				t.Errorf("%s with %q: got %q, %v", provider, account, got, err)
			}
			before := c.Requests("POST")
			if got, err := w.preview(nil, hr); err == nil || c.Requests("POST") > before {
				t.Errorf("%s with %q and no user: got %q, and asked for a token", provider, account, got)
			}
		}
	}
}

func TestAPreviewKeepsBucketsOfOneEndpointApart(t *testing.T) {
	s3 := testserver.NewS3(t, testserver.S3Options{})
	s3.Put("charts", webChart("1.0.0").In("web"))
	s3.Put("staging", webChart("2.0.0").In("web"))
	w, first, second := newWorld(t), release(bucketKind, "chart: web"), release(bucketKind, "chart: web")
	second.Spec.Chart.Spec.SourceRef.Name = "staging"
	w.object(bucketKind, "main", bucketAt(s3.Endpoint)+"}")
	w.object(bucketKind, "staging", strings.Replace(bucketAt(s3.Endpoint), "charts", "staging", 1)+"}")
	if got, err := w.preview(nil, first, second); got != "web@1.0.0 web@2.0.0" {
		t.Errorf("got %q, %v", got, err)
	}
}
