package tenant

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/oauth2"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

const tokenRequestTimeout = 30 * time.Second

// fromConfigMap reaches a cloud's cluster, or one that trusts this one's service account tokens.
func (c Connector) fromConfigMap(ctx context.Context, key client.ObjectKey) (*rest.Config, error) {
	var configMap corev1.ConfigMap
	if err := c.Objects.Get(ctx, key, &configMap); err != nil {
		return nil, err
	}
	data := configMap.Data
	switch provider := strings.TrimSpace(data["provider"]); {
	case provider == "aws", provider == "azure", provider == "gcp":
		return c.fromCloud(ctx, &configMap)
	case provider != "generic":
		return nil, failure.Stall(failure.Unsupported,
			"provider %q is not supported. Use aws, azure, gcp or generic, or a kubeconfig in a Secret", provider)
	case !c.Policy.KubeConfig.AllowAccountTokens:
		return nil, failure.Stall(
			failure.AccessDenied,
			"it has a service account's token sent to another cluster, which the policy does not allow. "+
				"Use a kubeconfig in a Secret, or have kubeConfig.allowAccountTokens set in the policy",
		)
	case !isHTTPS(data["address"]):
		return nil, errors.New(`its key "address" must hold the API server's https URL`)
	case data["serviceAccountName"] == "":
		return nil, errors.New(
			`its key "serviceAccountName" must name an account in this namespace; helmrun's own token is never ` +
				`sent to another cluster`,
		)
	}
	core, err := corev1client.NewForConfigAndClient(c.Home.Config, c.Home.HTTP)
	if err != nil {
		return nil, err
	}
	source := accountTokens{
		accounts:  core.ServiceAccounts(key.Namespace),
		name:      data["serviceAccountName"],
		audiences: strings.Fields(data["audiences"]),
	}
	if len(source.audiences) == 0 {
		source.audiences = []string{data["address"]}
	}
	tokens := transport.NewCachedTokenSource(source)
	if _, err := tokens.Token(); err != nil {
		return nil, err
	}
	config := &rest.Config{Host: data["address"], TLSClientConfig: rest.TLSClientConfig{CAData: []byte(data["ca.crt"])}}
	config.Wrap(transport.ResettableTokenSourceWrapTransport(tokens))
	return config, nil
}

// accountTokens asks for short-lived tokens of one service account.
type accountTokens struct {
	accounts  corev1client.ServiceAccountInterface
	name      string
	audiences []string
}

func (a accountTokens) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), tokenRequestTimeout)
	defer cancel()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: a.audiences}}
	reply, err := a.accounts.CreateToken(ctx, a.name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("asking for a token of ServiceAccount %s: %w", a.name, err)
	}
	return &oauth2.Token{AccessToken: reply.Status.Token, Expiry: reply.Status.ExpirationTimestamp.Time}, nil
}
