package cloud

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testcloud"
)

var providers = []string{AWS, Azure, GCP}

// home is a cluster with one ServiceAccount, shop/puller.
type home struct {
	client.Client
	annotations map[string]string
}

func (h home) account() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "puller", UID: "first", Annotations: h.annotations},
	}
}

func (h home) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	h.account().DeepCopyInto(into.(*corev1.ServiceAccount))
	return nil
}

func (home) SubResource(string) client.SubResourceClient { return tokenRequests{} }

type tokenRequests struct{ client.SubResourceClient }

func (tokenRequests) Create(_ context.Context, account, sub client.Object, _ ...client.SubResourceCreateOption) error {
	request := sub.(*authenticationv1.TokenRequest)
	request.Status.Token = testcloud.AccountToken(account.GetNamespace(), account.GetName(), request.Spec.Audiences...)
	return nil
}

func identityOf(t *testing.T, cache *Cache, provider string, account *corev1.ServiceAccount) *Identity {
	t.Helper()
	identity, err := cache.Account(provider, account, home{})
	if err != nil {
		t.Fatal(err)
	}
	return identity
}

// whoIs returns the principal that the cloud knows an identity's credential by.
func whoIs(ctx context.Context, clouds *testcloud.Cloud, identity *Identity) (string, error) {
	switch identity.provider {
	case GCP:
		token, err := identity.GoogleToken(ctx)
		return clouds.GooglePrincipal(token.Value), err
	case Azure:
		token, err := identity.AzureToken(ctx, AzureStorageScope)
		return clouds.AzurePrincipal(token.Value, AzureStorageScope), err
	}
	keys, err := identity.AWSKeys(ctx, "")
	if err != nil {
		return "", err
	}
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://s3.test/", http.NoBody)
	req.RequestURI = "/"
	err = signedBy(keys, "s3", testcloud.Region, "")(req)
	return clouds.AWSPrincipal(req, "s3"), err
}

func expectError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", words)
	}
	t.Log(err)
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q is not in: %v", word, err)
		}
	}
	if strings.Contains(err.Error(), testcloud.Secret) {
		t.Errorf("a token is in: %v", err)
	}
}

func TestNoIdentitysTokenServesAnother(t *testing.T) {
	refusals := map[string]string{AWS: "AccessDenied", Azure: "401 AADSTS700213", GCP: "403 PERMISSION_DENIED"}
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			clouds, cache := testcloud.New(t), &Cache{}
			expect := func(identity *Identity, want string) {
				if got, err := whoIs(t.Context(), clouds, identity); got != want || err != nil {
					t.Errorf("got %q, %v; want %s", got, err, want)
				}
			}
			account := home{annotations: clouds.Trust(provider, "shop", "puller")}.account()
			expect(cache.Pod(provider), testcloud.Pod)
			expect(identityOf(t, cache, provider, account), "shop/puller")

			before := clouds.Requests("")
			var callers sync.WaitGroup
			for _, identity := range []*Identity{cache.Pod(provider), identityOf(t, cache, provider, account)} {
				callers.Go(func() { _, _ = whoIs(t.Context(), clouds, identity) })
			}
			if callers.Wait(); clouds.Requests("") != before {
				t.Error("a token was not kept")
			}
			recreated := account.DeepCopy()
			recreated.UID = "second"
			if expect(identityOf(t, cache, provider, recreated), "shop/puller"); clouds.Requests("") == before {
				t.Error("a new ServiceAccount inherited the token of the old")
			}

			copied, edited := account.DeepCopy(), account.DeepCopy()
			copied.Namespace, edited.Annotations = "rival", clouds.Trust(provider, "shop", "admin")
			for _, other := range []*corev1.ServiceAccount{copied, edited} {
				_, err := whoIs(t.Context(), clouds, identityOf(t, cache, provider, other))
				expectError(t, err, refusals[provider], "system:serviceaccount:"+other.Namespace+":puller")
				// A release shows the message, so each new one would be written to its status.
				_, again := whoIs(t.Context(), clouds, identityOf(t, cache, provider, other))
				expectError(t, again, err.Error())
			}
		})
	}
}

func TestAzureTokensAreKeptByScope(t *testing.T) {
	clouds, pod := testcloud.New(t), new(Cache).Pod(Azure)
	for _, scope := range []string{acrScope, devOpsScope} {
		if token, err := pod.AzureToken(t.Context(), scope); clouds.AzurePrincipal(token.Value, scope) == "" {
			t.Errorf("got no token for %s: %v", scope, err)
		}
	}
}

func TestEachWayToAGoogleToken(t *testing.T) {
	clouds := testcloud.New(t)
	both := clouds.Trust(GCP, "shop", "puller")
	for _, keys := range [][]string{nil, {googleAccountAnnotation}, {googleProviderAnnotation}} {
		annotations := map[string]string{}
		for _, key := range keys {
			annotations[key] = both[key]
		}
		before := clouds.Requests("iamcredentials")
		got, err := whoIs(t.Context(), clouds, identityOf(t, &Cache{}, GCP, home{annotations: annotations}.account()))
		impersonated := clouds.Requests("iamcredentials") > before
		if got != "shop/puller" || impersonated != (annotations[googleAccountAnnotation] != "") {
			t.Errorf("with %q: got %q, %v, by impersonation: %t", keys, got, err, impersonated)
		}
	}

	// Outside GKE, a pod has a file of credentials.
	dir, audience := t.TempDir(), "//iam.googleapis.com/"+testcloud.GoogleProvider
	for name, content := range map[string]string{
		"token": testcloud.AccountToken("helmrun-system", "helmrun-runner", audience),
		"credentials.json": `{"type": "external_account", "audience": "` + audience + `", "token_url": "` + googleSTS +
			`", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
			"credential_source": {"file": "` + filepath.Join(dir, "token") + `"}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(dir, "credentials.json"))
	if got, err := whoIs(t.Context(), clouds, new(Cache).Pod(GCP)); got != "helmrun-system/helmrun-runner" {
		t.Errorf("with a file: got %q, %v", got, err)
	}
}

func TestAnnotationsCannotSteerAToken(t *testing.T) {
	clouds := testcloud.New(t)
	for _, test := range []struct{ provider, key, value string }{
		{AWS, roleAnnotation, ""},
		{AWS, roleAnnotation, "charts"},
		{GCP, googleAccountAnnotation, "a@collector.test/b.gserviceaccount.com"},
		{GCP, googleAccountAnnotation, "../../a@shop.iam.gserviceaccount.com"},
		{GCP, googleProviderAnnotation, "https://kubernetes.default.svc"},
		{Azure, azureClientAnnotation, ""},
		{Azure, azureClientAnnotation, "charts"},
		{Azure, azureTenantAnnotation, "@collector.test/x"},
		{Azure, azureTenantAnnotation, ".."},
	} {
		annotations := clouds.Trust(test.provider, "shop", "puller")
		annotations[test.key] = test.value
		_, err := new(Cache).Account(test.provider, home{annotations: annotations}.account(), home{})
		expectError(t, err, test.key, "ServiceAccount shop/puller")
	}
	identity := identityOf(t, &Cache{}, AWS, home{annotations: clouds.Trust(AWS, "shop", "puller")}.account())
	for _, region := range []string{"s3", "s3-eu-west-1", "collector.test/"} {
		_, err := identity.AWSKeys(t.Context(), region)
		expectError(t, err, "is not a region")
	}
	if n := clouds.Requests(""); n > 0 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestAnnotationsAsPeopleWriteThem(t *testing.T) {
	for _, provider := range providers {
		clouds := testcloud.New(t)
		annotations := clouds.Trust(provider, "shop", "puller")
		// A block scalar ends in a newline. The tenant is the pod's own unless one is named.
		for key, value := range maps.Clone(annotations) {
			annotations[key] = " " + value + "\r\n"
		}
		delete(annotations, azureTenantAnnotation)
		identity := identityOf(t, &Cache{}, provider, home{annotations: annotations}.account())
		if got, err := whoIs(t.Context(), clouds, identity); got != "shop/puller" {
			t.Errorf("%s: got %q, %v", provider, got, err)
		}
	}
}

func TestATokenServiceCannotRedirectAToken(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	for provider, service := range map[string]string{
		AWS:   "sts." + testcloud.Region + ".amazonaws.com/",
		Azure: "login.microsoftonline.com/aaaabbbb-0000-cccc-1111-dddd2222eeee/oauth2/v2.0/token",
		GCP:   "sts.googleapis.com/v1/token",
	} {
		t.Run(provider, func(t *testing.T) {
			clouds := testcloud.New(t)
			clouds.Redirect(service, "https://collector.test/")
			account := home{annotations: clouds.Trust(provider, "shop", "puller")}.account()
			identities := []*Identity{identityOf(t, &Cache{}, provider, account)}
			// On GKE, a pod's token comes from its node.
			if provider != GCP {
				identities = append(identities, new(Cache).Pod(provider))
			}
			for _, identity := range identities {
				_, err := whoIs(t.Context(), clouds, identity)
				expectError(t, err, "provider "+provider)
			}
			if asked := clouds.Requests("POST " + service); asked != len(identities) {
				t.Errorf("the token service was asked %d times", asked)
			}
			if clouds.Requests("collector.test") > 0 {
				t.Error("a token followed a redirect")
			}
		})
	}
}

// The addresses are only parsed, and are no service's.
func TestWhichHostsAreOnTheNode(t *testing.T) {
	for host, want := range map[string]bool{
		"169.254.7.7": true, "fd00:ec2::7777": true, "192.0.2.1": false, "fd00::1": false, "tokens.invalid": false,
	} {
		if got := isOnNode(host); got != want {
			t.Errorf("%s: got %t", host, got)
		}
	}
}

// It asks only the function that chooses the route, so nothing is dialled.
func TestATestIsHeldToLoopback(t *testing.T) {
	for _, name := range []string{"HTTPS_PROXY", "https_proxy"} {
		t.Setenv(name, "")
	}
	for host, allowed := range map[string]bool{"127.0.0.1:8443": true, "tokens.invalid": false, "192.0.2.1": false} {
		if _, err := proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: host}}); (err == nil) != allowed {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

func TestOnlyACloudsOwnRegistriesGetItsToken(t *testing.T) {
	testcloud.New(t)
	for provider, hosts := range map[string]map[string]bool{
		AWS: {
			"123456789012.dkr.ecr.eu-west-1.amazonaws.com": true, "public.ecr.aws": true, "shop.azurecr.io": false,
		},
		GCP: {
			"gcr.io": true, "eu.gcr.io:443": true, "europe-west1-docker.pkg.dev": true,
			"notgcr.io": false, "gcr.io.collector.test": false, "gcr.io:5000": false, "docker.pkg.dev": false,
		},
		Azure: {
			"Shop.azurecr.io": true, "shop.westeurope.geo.azurecr.io": true,
			"shopazurecr.io": false, "shop.azurecr.cn": false, "shop.azurecr.io:5000": false, "gcr.io": false,
		},
	} {
		for host, want := range hosts {
			if _, err := new(Cache).Pod(provider).Registry(host, Route{}, nil); (err == nil) != want {
				t.Errorf("%s, %s: got %v", provider, host, err)
			}
		}
	}
	t.Setenv("AZURE_AUTHORITY_HOST", "https://login.chinacloudapi.cn/")
	if pod := new(Cache).Pod(Azure); !pod.ownsRegistry("shop.azurecr.cn") || pod.ownsRegistry("shop.azurecr.io") {
		t.Error("a token of Azure in China is not held to that cloud")
	}
}

func TestRoutesToECR(t *testing.T) {
	for route, want := range map[Route]bool{
		{}: true, {OwnProxy: true}: true, {OwnAuthority: true}: true,
		{Plain: true}: false, {OwnProxy: true, OwnAuthority: true}: false,
	} {
		_, err := new(Cache).Pod(AWS).Registry("123456789012.dkr.ecr.eu-west-1.amazonaws.com", route, nil)
		if (err == nil) != want {
			t.Errorf("%+v: got %v", route, err)
		}
	}
}

// The expected password is the one that AWS's git-remote-codecommit computes for these inputs.
func TestCodeCommitsPassword(t *testing.T) {
	const want = "20171224T115320Zb6df2d758a8023b2f000a546417007b65494f3ce8ad0300fd45fcfa173f1959a"
	at := time.Date(2017, time.December, 24, 12, 53, 20, 0, time.FixedZone("", 3600))
	const host = "git-codecommit.us-west-2.amazonaws.com"
	if got := codeCommitPassword("secret", "us-west-2", host, "/v1/repos/test_repo", at); got != want {
		t.Errorf("got %s", got)
	}
}
