package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// AzureStorageScope is that of a token for Blob Storage.
const AzureStorageScope = "https://storage.azure.com/.default"

const (
	azureClientAnnotation = "azure.workload.identity/client-id"
	azureTenantAnnotation = "azure.workload.identity/tenant-id"
	azureAudience         = "api://AzureADTokenExchange"

	guidPattern = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`
	exampleGUID = "00001111-aaaa-2222-bbbb-3333cccc4444"
)

var (
	azureClient = regexp.MustCompile(`^` + guidPattern + `$`)
	// A tenant is also known by its domain.
	azureTenant = regexp.MustCompile(`^(` + guidPattern + `|[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+)$`)
)

// azureCloud has the hosts of one of Azure's clouds. They have different operators, so a token stays in its own.
type azureCloud struct{ management, registries, storage, clusters string }

// currentAzure returns the cloud whose token service AZURE_AUTHORITY_HOST names.
func currentAzure() azureCloud {
	var host string
	if authority, err := url.Parse(os.Getenv("AZURE_AUTHORITY_HOST")); err == nil {
		host = authority.Host
	}
	switch host {
	case "login.chinacloudapi.cn", "login.partner.microsoftonline.cn":
		return azureCloud{
			management: "https://management.chinacloudapi.cn",
			registries: ".azurecr.cn",
			storage:    ".core.chinacloudapi.cn",
			clusters:   ".cx.prod.service.azk8s.cn",
		}
	case "login.microsoftonline.us":
		return azureCloud{
			management: "https://management.usgovcloudapi.net",
			registries: ".azurecr.us",
			storage:    ".core.usgovcloudapi.net",
			clusters:   ".cx.aks.containerservice.azure.us",
		}
	}
	return azureCloud{
		management: "https://management.azure.com",
		registries: ".azurecr.io",
		storage:    ".core.windows.net",
		clusters:   ".azmk8s.io",
	}
}

// AzureStorageSuffix returns the domain of storage accounts in the cloud that issues helmrun's tokens.
func AzureStorageSuffix() string { return currentAzure().storage }

func (a *account) readAzureAnnotations() (err error) {
	if a.principal, err = a.requiredAnnotation(azureClientAnnotation, azureClient, exampleGUID); err != nil {
		return err
	}
	if a.issuer, err = a.annotation(azureTenantAnnotation, azureTenant, exampleGUID); err != nil {
		return err
	}
	// As with Azure's webhook, the tenant is the cluster's own unless another is named.
	if a.issuer = cmp.Or(a.issuer, os.Getenv("AZURE_TENANT_ID")); a.issuer == "" {
		return fmt.Errorf("%s has no annotation %s: add one, such as %s", a, azureTenantAnnotation, exampleGUID)
	}
	return nil
}

// AzureToken returns the identity's access token for a scope.
func (i *Identity) AzureToken(ctx context.Context, scope string) (Token, error) {
	return cachedToken(ctx, i, "token "+scope, func(ctx context.Context) (Token, error) {
		token, err := i.requestAzureToken(ctx, scope)
		if err != nil {
			return Token{}, i.noCredentials(err, "a federated credential of its client ID has")
		}
		return token, nil
	})
}

func (i *Identity) requestAzureToken(ctx context.Context, scope string) (Token, error) {
	var e exchange
	credential, err := i.azureSDKCredential(ctx, azcore.ClientOptions{Transport: e.client()})
	if err != nil {
		return Token{}, err
	}
	token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	if err != nil {
		return Token{}, e.explain(err)
	}
	return Token{token.Token, token.ExpiresOn}, nil
}

// azureSDKCredential does without instance discovery. That vets the token service's host, which is the operator's.
func (i *Identity) azureSDKCredential(ctx context.Context, opts azcore.ClientOptions) (azcore.TokenCredential, error) {
	if i.managed != "" {
		return azidentity.NewManagedIdentityCredential(
			&azidentity.ManagedIdentityCredentialOptions{ClientOptions: opts, ID: azidentity.ClientID(i.managed)})
	}
	a := i.account
	if a == nil {
		return azidentity.NewDefaultAzureCredential(
			&azidentity.DefaultAzureCredentialOptions{ClientOptions: opts, DisableInstanceDiscovery: true})
	}
	token, err := a.token(ctx, azureAudience)
	if err != nil {
		return nil, err
	}
	return azidentity.NewClientAssertionCredential(a.issuer, a.principal,
		func(context.Context) (string, error) { return token, nil },
		&azidentity.ClientAssertionCredentialOptions{ClientOptions: opts, DisableInstanceDiscovery: true})
}

// AzureCredential is AzureToken for a client of Azure's SDK. It keeps to its scope, whatever a server asks for.
func (i *Identity) AzureCredential(scope string) azcore.TokenCredential {
	return azureCredential{i, scope}
}

type azureCredential struct {
	identity *Identity
	scope    string
}

func (c azureCredential) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.identity.AzureToken(ctx, c.scope)
	return azcore.AccessToken{Token: token.Value, ExpiresOn: token.Expires}, err
}
