package bucket

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// azureSecret is the data of a Secret in one of Flux's layouts for Azure.
type azureSecret map[string][]byte

func (s azureSecret) text(key string) string { return textOf(s[key]) }

// isForPrincipal goes by the keys, so that an empty clientSecret never turns into the pod's own identity.
func (s azureSecret) isForPrincipal() bool {
	_, hasSecret := s["clientSecret"]
	_, hasCertificate := s["clientCertificate"]
	return hasSecret || hasCertificate
}

// ManagedIdentity returns the client ID in a Secret that holds no credential for it, or "". Such a Secret asks for an
// identity of helmrun's own pod. The caller decides on that, and gives List a Token in place of the Secret.
func ManagedIdentity(secret map[string][]byte) string {
	if azureSecret(secret).isForPrincipal() {
		return ""
	}
	return azureSecret(secret).text("clientId")
}

// azureLogin is a token, an account's key or a SAS token.
type azureLogin struct {
	token TokenFunc
	// domain is that of the accounts in the cloud that issues the token. Each cloud has another operator.
	domain string

	key *container.SharedKeyCredential
	sas url.Values
}

func azureLoginIn(opts Options, endpoint *url.URL) (azureLogin, error) {
	switch secret := azureSecret(opts.Secret); {
	case secret.isForPrincipal():
		return principalLogin(opts)
	case secret.text("accountKey") != "":
		key, err := container.NewSharedKeyCredential(accountName(endpoint), secret.text("accountKey"))
		if err != nil {
			return azureLogin{}, errors.New("the key accountKey of spec.secretRef's Secret is not an account's key: " +
				"give the key alone, and not a connection string")
		}
		return azureLogin{key: key}, nil
	case secret.text("sasKey") != "":
		token := strings.TrimPrefix(secret.text("sasKey"), "?")
		sas, err := url.ParseQuery(token)
		if isSigned := sas.Has("sig") || endpoint.Query().Has("sig"); err != nil || !isSigned ||
			strings.Contains(token, "?") {
			return azureLogin{}, errors.New("the key sasKey of spec.secretRef's Secret is not a SAS token: " +
				"give only what follows the question mark of a SAS URL")
		}
		return azureLogin{sas: sas}, nil
	}
	return azureLogin{}, errors.New("the Secret of spec.secretRef must hold accountKey, or sasKey, or clientId, " +
		"or tenantId and clientId with clientSecret or clientCertificate")
}

// accountName is the host's first label, unless the endpoint has it as its path, as an emulator's does.
func accountName(endpoint *url.URL) string {
	name, _, _ := strings.Cut(strings.ToLower(endpoint.Hostname()), ".")
	// A secondary endpoint is signed for with the account's own name.
	return strings.TrimSuffix(cmp.Or(strings.Trim(endpoint.Path, "/"), name), "-secondary")
}

// principalLogin signs in as the Secret's service principal.
func principalLogin(opts Options) (azureLogin, error) {
	secret := azureSecret(opts.Secret)
	authority, domain, err := secret.authority()
	if err != nil {
		return azureLogin{}, err
	}
	sent := &lastFailure{next: opts.Transport}
	settings := azureOptions(sent)
	settings.Cloud.ActiveDirectoryAuthorityHost = authority
	credential, err := secret.credential(settings)
	if err != nil {
		return azureLogin{}, err
	}
	signIn := func(ctx context.Context) (cloud.Token, error) {
		token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{cloud.AzureStorageScope}})
		if err != nil {
			return cloud.Token{}, fmt.Errorf("no token from Entra ID for the Secret's service principal: %w",
				principalRefusal(err, sent.err))
		}
		return cloud.Token{Value: token.Token, Expires: token.ExpiresOn}, nil
	}
	return azureLogin{token: opts.cached(signIn), domain: domain}, nil
}

// authority returns the sign-in service, which is Microsoft's or the one that helmrun's operator has named, and the
// domain of the accounts that its tokens are for.
func (s azureSecret) authority() (authority, domain string, _ error) {
	const public = "login.microsoftonline.com"
	host := func(address string) string {
		return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(address), "https://"), "/")
	}
	domains := map[string]string{
		public:                             azurePublicDomain,
		"login.microsoftonline.us":         azureGovernmentDomain,
		"login.chinacloudapi.cn":           azureChinaDomain,
		"login.partner.microsoftonline.cn": azureChinaDomain,
	}
	own := host(cmp.Or(os.Getenv("AZURE_AUTHORITY_HOST"), public))
	domains[own] = cloud.AzureStorageSuffix()
	named := host(cmp.Or(s.text("authorityHost"), own))
	if domains[named] == "" {
		return "", "", errors.New("the key authorityHost of spec.secretRef's Secret must be one of Microsoft's, " +
			"such as https://login.microsoftonline.us, or the one in helmrun's variable AZURE_AUTHORITY_HOST")
	}
	return "https://" + named, domains[named], nil
}

// credential quotes no error of the SDK's. Instance discovery would only repeat the check of the authority.
func (s azureSecret) credential(settings azcore.ClientOptions) (azcore.TokenCredential, error) {
	tenant, client := s.text("tenantId"), s.text("clientId")
	if tenant == "" || client == "" || s.text("clientSecret") == "" && s.text("clientCertificate") == "" {
		return nil, errors.New("for a service principal, the Secret of spec.secretRef must hold tenantId and " +
			"clientId, with clientSecret or clientCertificate, and none of them empty")
	}
	if password := s.text("clientSecret"); password != "" {
		credential, err := azidentity.NewClientSecretCredential(tenant, client, password,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: settings, DisableInstanceDiscovery: true})
		if err != nil {
			return nil, errors.New("the key tenantId of spec.secretRef's Secret must be a tenant's ID or domain")
		}
		return credential, nil
	}
	// A final newline comes from echo, and is never part of a password.
	password := strings.TrimRight(string(s["clientCertificatePassword"]), "\r\n")
	// PKCS #12 is binary, and so is not trimmed. It never begins like a byte-order mark.
	bundle, _ := io.ReadAll(charset.NewReader(bytes.NewReader(s["clientCertificate"])))
	chain, key, err := azidentity.ParseCertificates(bundle, []byte(password))
	if err != nil {
		return nil, errors.New("the key clientCertificate of spec.secretRef's Secret can't be read: give the " +
			"certificate and its key in PEM with no password, or in PKCS #12 as openssl pkcs12 -export -legacy " +
			"writes it, with its clientCertificatePassword")
	}
	sendChain, _ := strconv.ParseBool(strings.ToLower(s.text("clientCertificateSendChain")))
	credential, err := azidentity.NewClientCertificateCredential(tenant, client, chain, key,
		&azidentity.ClientCertificateCredentialOptions{
			ClientOptions: settings, DisableInstanceDiscovery: true, SendCertificateChain: sendChain,
		})
	if err != nil {
		return nil, errors.New("in spec.secretRef's Secret, tenantId must be a tenant's ID or domain, " +
			"and clientCertificate must hold an RSA key with its own certificate")
	}
	return credential, nil
}

// lastFailure remembers why a request got no answer. The SDK keeps only the words of that, in a page of its own.
// The token cache makes one sign-in at a time.
type lastFailure struct {
	next http.RoundTripper
	err  error
}

func (l *lastFailure) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	resp, l.err = l.next.RoundTrip(req)
	return resp, l.err
}

// principalRefusal takes only Entra's number for the cause. Its words have a new trace ID each time.
func principalRefusal(err, unanswered error) error {
	if unanswered != nil {
		return transport.Explain(unanswered)
	}
	refused, ok := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if !ok || refused.RawResponse == nil {
		return errors.New("its answer could not be used: check the Secret's tenantId and authorityHost")
	}
	var answer struct {
		Codes []int `json:"error_codes"`
	}
	body, _ := runtime.Payload(refused.RawResponse)
	if json.Unmarshal(body, &answer) != nil || len(answer.Codes) == 0 {
		return transport.StatusError(refused.RawResponse.StatusCode)
	}
	return fmt.Errorf("it was refused (AADSTS%d): check tenantId and clientId, and that the secret or certificate "+
		"is the application's and has not expired", answer.Codes[0])
}
