package verify

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/notaryproject/notation-go/verifier/trustpolicy"
	"github.com/notaryproject/notation-go/verifier/truststore"
	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/source/oci"
)

// TrustPolicyKey is the entry of a Secret that holds notation's trust policy.
const TrustPolicyKey = "trustpolicy.json"

// IsCertificateEntry says whether an entry beside a trust policy holds certificates.
func IsCertificateEntry(name string) bool {
	return path.Ext(name) == ".crt" || path.Ext(name) == ".pem"
}

// text returns an entry in UTF-8.
func (s Secret) text(entry string) []byte {
	data, _ := io.ReadAll(charset.NewReader(bytes.NewReader(s.Data[entry]))) // What is cut short fails to parse.
	return data
}

// readTrustPolicy drops the errors of the parser and the library, as they quote the Secret.
func readTrustPolicy(secret Secret) (*trustpolicy.Document, error) {
	const fix = "notation policy import says what is wrong with it"
	if _, ok := secret.Data[TrustPolicyKey]; !ok {
		return nil, fmt.Errorf("there is no %s in %s: add the output of notation policy show", TrustPolicyKey, secret)
	}
	policy, text := &trustpolicy.Document{}, secret.text(TrustPolicyKey)
	if err := json.Unmarshal(text, policy); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s in %s is not JSON: correct its line %d",
				TrustPolicyKey, secret, 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
		}
		return nil, fmt.Errorf("%s in %s is not a trust policy: %s", TrustPolicyKey, secret, fix)
	}
	for i := range policy.TrustPolicies {
		statement := &policy.TrustPolicies[i]
		// notation refuses these beside skip, and Flux lets them be.
		if statement.SignatureVerification.VerificationLevel == trustpolicy.LevelSkip.Name {
			statement.TrustStores, statement.TrustedIdentities = nil, nil
		}
		alone := trustpolicy.Document{Version: "1.0", TrustPolicies: []trustpolicy.TrustPolicy{*statement}}
		if alone.Validate() != nil {
			return nil, fmt.Errorf("statement %d of %s in %s is not valid: %s", i+1, TrustPolicyKey, secret, fix)
		}
	}
	if policy.Validate() != nil {
		return nil, fmt.Errorf(`%s in %s must have the version "1.0", and trustPolicies that share no name or scope`,
			TrustPolicyKey, secret)
	}
	return policy, nil
}

// enforcedScope returns the name by which the policy knows a repository.
// It refuses a statement that would let a chart pass whoever has signed it.
func enforcedScope(policy *trustpolicy.Document, url string, secret Secret) (string, error) {
	repository, err := oci.ParseURL(url, false)
	if err != nil {
		return "", fmt.Errorf("the repository's URL %w", err)
	}
	// Docker Hub has two names, and the statement for * must not apply only because the policy has the other.
	scope, applies := repository.Name(), -1
	for i, statement := range policy.TrustPolicies {
		for _, written := range statement.RegistryScopes {
			named, err := oci.ParseURL("oci://"+written, false)
			if err != nil || !strings.EqualFold(named.Name(), repository.Name()) {
				continue
			}
			if applies >= 0 && applies != i {
				return "", fmt.Errorf("statements %d and %d of %s in %s are both for %s: remove one",
					applies+1, i+1, TrustPolicyKey, secret, repository.Name())
			}
			scope, applies = written, i
		}
	}
	statement, err := policy.GetApplicableTrustPolicy(scope + "@")
	if err != nil {
		return "", fmt.Errorf("no statement of %s in %s is for %s: add that to the registryScopes of one",
			TrustPolicyKey, secret, repository.Name())
	}
	level, err := statement.SignatureVerification.GetVerificationLevel()
	if err != nil || level.Enforcement[trustpolicy.TypeAuthenticity] != trustpolicy.ActionEnforce {
		return "", fmt.Errorf("the statement of %s in %s for %s does not enforce authenticity, and so would accept "+
			"anyone's chart: give it the level strict and no override, or ask for no verification",
			TrustPolicyKey, secret, repository.Name())
	}
	return scope, nil
}

// raiseToStrict leaves policy only the statement for a scope, which must have one, and makes that enforce every check.
// An expired or revoked certificate vouches for nothing. It reports whether the statement had asked for less.
func raiseToStrict(policy *trustpolicy.Document, scope string) bool {
	statement, _ := policy.GetApplicableTrustPolicy(scope + "@")
	asked := &statement.SignatureVerification
	isRaised := asked.VerificationLevel != trustpolicy.LevelStrict.Name || len(asked.Override) > 0
	asked.VerificationLevel, asked.Override = trustpolicy.LevelStrict.Name, nil
	policy.TrustPolicies = []trustpolicy.TrustPolicy{*statement}
	return isRaised
}

// trustStores are a Secret's certificates, by the name of their store. Those under "" are in every store.
type trustStores map[string][]*x509.Certificate

// readTrustStores keeps an entry that is named after a store to that store, so that a timestamp authority, or the
// authority of another statement, need not be trusted to sign charts.
func readTrustStores(secret Secret, policy *trustpolicy.Document) (trustStores, error) {
	var named []string
	for _, statement := range policy.TrustPolicies {
		for _, store := range statement.TrustStores {
			_, name, _ := strings.Cut(store, ":")
			named = append(named, name)
		}
	}
	stores := trustStores{}
	for _, entry := range secret.entries(IsCertificateEntry) {
		certificates, err := cryptoutils.UnmarshalCertificatesFromPEM(secret.text(entry))
		if err != nil {
			certificates, err = x509.ParseCertificates(secret.Data[entry])
		}
		// The parser's error is dropped, as it may quote the Secret.
		if err != nil || len(certificates) == 0 {
			return nil, fmt.Errorf("%s in %s must hold certificates and nothing else, in PEM or DER", entry, secret)
		}
		store := strings.TrimSuffix(entry, path.Ext(entry))
		if !slices.Contains(named, store) {
			store = ""
		}
		stores[store] = append(stores[store], certificates...)
	}
	if len(stores) == 0 {
		return nil, fmt.Errorf("there is no certificate in %s: add the authority's, under a name that ends in .crt",
			secret)
	}
	return stores, nil
}

// GetCertificates implements truststore.X509TrustStore.
func (s trustStores) GetCertificates(_ context.Context, _ truststore.Type, name string) ([]*x509.Certificate, error) {
	return slices.Concat(s[""], s[name]), nil
}
