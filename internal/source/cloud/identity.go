// Package cloud gets credentials from AWS, Google Cloud and Azure, as helmrun's own pod or as a ServiceAccount.
//
// A source's author chooses hosts, proxies and CAs, and writes the ServiceAccount's annotations. None of those can
// change where a token is asked for, and a token is handed out only for a host of the cloud that issued it.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The providers, as Flux's API names them.
const (
	AWS   = "aws"
	GCP   = "gcp"
	Azure = "azure"
)

// accountTokenSeconds is the shortest life that Kubernetes gives a token. Each is traded at once.
const accountTokenSeconds = 600

// IsProvider says whether name is one of the clouds.
func IsProvider(name string) bool { return name == AWS || name == GCP || name == Azure }

// Token is a bearer token or a password.
type Token struct {
	Value   string
	Expires time.Time
}

// Identity is someone in one cloud. Making one sends no request.
type Identity struct {
	cache    *Cache
	provider string
	// account is nil for helmrun's own pod.
	account *account
	// managed is the client ID of one of the node's managed identities in Azure, if one was chosen.
	managed string
}

// account is a ServiceAccount, with what its annotations say.
type account struct {
	object *corev1.ServiceAccount
	tokens client.SubResourceWriter
	// audiences take the place of the one that the cloud usually expects.
	audiences []string

	// principal is a role's ARN, a Google service account or an Azure client ID.
	// issuer is Google's workload identity provider, or the Azure tenant.
	principal, issuer string
}

// Pod returns the process's own identity, which is found as the cloud's SDK finds it.
func (c *Cache) Pod(provider string) *Identity { return &Identity{cache: c, provider: provider} }

// Managed returns one of the managed identities of the pod's node, in Azure. They are as much helmrun's own as Pod is.
func (c *Cache) Managed(clientID string) *Identity {
	return &Identity{cache: c, provider: Azure, managed: clientID}
}

// Account returns the identity that a ServiceAccount's annotations name. Its tokens are asked of cluster, which must
// be a client of an API server.
func (c *Cache) Account(
	provider string,
	object *corev1.ServiceAccount,
	cluster client.Reader,
	audiences ...string,
) (*Identity, error) {
	a := &account{object: object, audiences: audiences}
	var err error
	switch provider {
	case AWS:
		err = a.readAWSAnnotations()
	case GCP:
		err = a.readGoogleAnnotations()
	case Azure:
		err = a.readAzureAnnotations()
	default:
		err = fmt.Errorf("there is no provider %q", provider)
	}
	if err != nil {
		return nil, err
	}
	server, isServer := cluster.(client.SubResourceClientConstructor)
	if !isServer {
		return nil, fmt.Errorf("only a cluster can give a token of %s", a)
	}
	a.tokens = server.SubResource("token")
	return &Identity{cache: c, provider: provider, account: a}, nil
}

// ID differs between any two identities, and holds no secret.
// It has the ServiceAccount's UID, so one that is created again under the same name inherits no token.
func (i *Identity) ID() string {
	a := i.account
	if a == nil {
		return fmt.Sprintf("%s %q", i.provider, i.managed)
	}
	return fmt.Sprintf("%s %q %q", i.provider,
		[]string{a.object.Namespace, a.object.Name, string(a.object.UID), a.principal, a.issuer}, a.audiences)
}

func (a *account) String() string {
	return "ServiceAccount " + a.object.Namespace + "/" + a.object.Name
}

// annotation returns the value of key, or "" if there is none. form is its pattern, and example fits that.
func (a *account) annotation(key string, form *regexp.Regexp, example string) (string, error) {
	value := strings.TrimSpace(a.object.Annotations[key])
	if value != "" && !form.MatchString(value) {
		return "", fmt.Errorf("the annotation %s of %s is %.200q: write it like %s", key, a, value, example)
	}
	return value, nil
}

func (a *account) requiredAnnotation(key string, form *regexp.Regexp, example string) (string, error) {
	value, err := a.annotation(key, form, example)
	if value == "" && err == nil {
		return "", fmt.Errorf("%s has no annotation %s: add one, such as %s", a, key, example)
	}
	return value, err
}

// token asks Kubernetes for a token of the account. It is for a cloud's token service alone.
func (a *account) token(ctx context.Context, usualAudience string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences:         a.audiences,
		ExpirationSeconds: new(int64(accountTokenSeconds)),
	}}
	if len(a.audiences) == 0 {
		request.Spec.Audiences = []string{usualAudience}
	}
	switch err := a.tokens.Create(ctx, a.object.DeepCopy(), request); {
	case apierrors.IsForbidden(err):
		return "", localError{fmt.Errorf("asking for a token of %s: %w: give that user the permission", a, err)}
	case err != nil:
		return "", localError{fmt.Errorf("asking for a token of %s: %w", a, err)}
	}
	return request.Status.Token, nil
}

// localError is a failure before any token service was asked.
type localError struct{ error }

// noCredentials words the failure to get an identity's first token. trust says what the cloud must have been told.
func (i *Identity) noCredentials(err error, trust string) error {
	if i.managed != "" {
		return fmt.Errorf("provider azure gave the managed identity no token (%w): check the Secret's clientId, "+
			"and that the identity is assigned to the node", err)
	}
	if i.account == nil {
		return fmt.Errorf("provider %s found no identity (%w): give one to the ServiceAccounts of the controller "+
			"and of runs, or name a ServiceAccount in serviceAccountName", i.provider, err)
	}
	if failed, ok := errors.AsType[localError](err); ok {
		return failed.error
	}
	subject := "system:serviceaccount:" + i.account.object.Namespace + ":" + i.account.object.Name
	return fmt.Errorf("provider %s gave %s no credentials (%w): check that %s the subject %s",
		i.provider, i.account, err, trust, subject)
}
