package tenant

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/kube/managed"
)

const (
	// renewBefore lets a run outlast a short failure of the cloud's token service. It is less than the five minutes
	// at which a login stops handing out the token that it has.
	renewBefore = 4 * time.Minute
	// renewEvery is the pause between attempts, while the old token still serves.
	renewEvery = 20 * time.Second
	// tokenTravel leaves a token time to reach the server.
	tokenTravel = 10 * time.Second
)

// fromCloud reaches a cluster of EKS, AKS or GKE. It needs no leave of the policy, since the ServiceAccount's token
// goes only to the cloud's token service, and the cloud's only to a server of that cloud's.
func (c Connector) fromCloud(ctx context.Context, configMap *corev1.ConfigMap) (*rest.Config, error) {
	get := func(key string) string { return strings.TrimSpace(configMap.Data[key]) }
	cluster := managed.Cluster{
		Provider:  get("provider"),
		Name:      get("cluster"),
		Address:   get("address"),
		CA:        []byte(get("ca.crt")),
		Account:   types.NamespacedName{Namespace: configMap.Namespace, Name: get("serviceAccountName")},
		Audiences: strings.Fields(get("audiences")),
	}
	switch ownIdentity := cluster.Account.Name == ""; {
	case ownIdentity && !c.Policy.Trusts(configMap.Namespace):
		return nil, c.Policy.Untrusted(configMap.Namespace, `Give it the key "serviceAccountName"`,
			"it would use helmrun's own cloud identity")
	case ownIdentity && len(cluster.Audiences) > 0:
		return nil, errors.New(`its key "audiences" is for the token of "serviceAccountName": add that, or remove it`)
	case c.Login == nil:
		return nil, fmt.Errorf("a cluster of provider %s can't be reached from here", cluster.Provider)
	}
	access, err := c.Login(ctx, cluster)
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(access.Address)
	if err != nil {
		return nil, err
	}
	config := &rest.Config{Host: access.Address, TLSClientConfig: rest.TLSClientConfig{CAData: access.CA}}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, errors.New(`its key "ca.crt" is not valid PEM`)
	}
	tokens := &cloudTokens{login: c.Login, cluster: cluster, access: access}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return withCloudToken{next, server.Host, tokens} })
	return config, nil
}

// cloudTokens renews a cluster's token, which a long run or a watch outlasts.
type cloudTokens struct {
	login   managed.Login
	cluster managed.Cluster

	mu      sync.Mutex
	access  managed.Access
	triedAt time.Time
}

func (t *cloudTokens) current(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	due := time.Until(t.access.Expires) < renewBefore && time.Since(t.triedAt) >= renewEvery
	if due || t.expired() {
		err := t.renew(ctx)
		if t.triedAt = time.Now(); err != nil && t.expired() {
			return "", fmt.Errorf("renewing the cluster's token: %w", err)
		}
	}
	return t.access.Token, nil
}

func (t *cloudTokens) expired() bool { return time.Until(t.access.Expires) < tokenTravel }

func (t *cloudTokens) renew(ctx context.Context) error {
	renewed, err := t.login(ctx, t.cluster)
	if err != nil {
		return err
	}
	if renewed.Address != t.access.Address {
		return fmt.Errorf("the cloud now names %s as the cluster's API server", renewed.Address)
	}
	t.access = renewed
	return nil
}

// withCloudToken keeps the token on the API server. client-go's own wrapper would add it after any redirect too.
type withCloudToken struct {
	next   http.RoundTripper
	host   string
	tokens *cloudTokens
}

func (w withCloudToken) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" || request.URL.Host != w.host {
		return w.next.RoundTrip(request)
	}
	token, err := w.tokens.current(request.Context())
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return w.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go close idle connections.
func (w withCloudToken) WrappedRoundTripper() http.RoundTripper { return w.next }
