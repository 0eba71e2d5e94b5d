package testcloud

import (
	"crypto/rand"
	"net/http"
	"strings"
)

const (
	azureTenant    = "aaaabbbb-0000-cccc-1111-dddd2222eeee"
	azureAudience  = "api://AzureADTokenExchange"
	azureAuthority = "login.microsoftonline.com"
	// noFederatedCredential is Entra's code for a token that no federated credential matches.
	noFederatedCredential = 700213
)

func clientOf(principal string) string {
	return "00001111-aaaa-2222-bbbb-" + hexDigest([]byte(principal))[:12]
}

// AzurePrincipal returns who holds an access token for a scope, or "".
func (c *Cloud) AzurePrincipal(token, scope string) string { return c.principal(token, scope) }

func (c *Cloud) serveAzure() map[string]string {
	const tenant = "https://" + azureAuthority + "/" + azureTenant
	mux := http.NewServeMux()
	const discovery = "/" + azureTenant + "/v2.0/.well-known/openid-configuration"
	mux.HandleFunc(discovery, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{
			"issuer":                 tenant + "/v2.0",
			"authorization_endpoint": tenant + "/oauth2/v2.0/authorize",
			"token_endpoint":         tenant + "/oauth2/v2.0/token",
		})
	})
	mux.HandleFunc("POST /"+azureTenant+"/oauth2/v2.0/token", c.exchangeAtEntra)
	c.Handle(azureAuthority, mux)
	return map[string]string{
		// This keeps the default chain from instance metadata, and from the tools of whoever runs the test.
		"AZURE_TOKEN_CREDENTIALS":       "WorkloadIdentityCredential",
		"AZURE_AUTHORITY_HOST":          "https://" + azureAuthority + "/",
		"AZURE_TENANT_ID":               azureTenant,
		"AZURE_CLIENT_ID":               c.trust(clientOf(Pod), Pod),
		"AZURE_FEDERATED_TOKEN_FILE":    c.podTokenFile(azureAudience),
		"AZURE_REGIONAL_AUTHORITY_NAME": "",
	}
}

func (c *Cloud) exchangeAtEntra(w http.ResponseWriter, r *http.Request) {
	principal := subjectOf(r.FormValue("client_assertion"), azureAudience)
	if r.FormValue("grant_type") != "client_credentials" || !c.trusts(r.FormValue("client_id"), principal) {
		reply(w, http.StatusUnauthorized, object{
			"error":             "invalid_client",
			"error_codes":       []int{noFederatedCredential},
			"error_description": r.FormValue("client_assertion"),
			"trace_id":          rand.Text(),
		})
		return
	}
	token, expires := c.issue("", principal, strings.Fields(r.FormValue("scope"))...)
	reply(w, http.StatusOK, object{"access_token": token, "token_type": "Bearer", "expires_in": secondsUntil(expires)})
}
