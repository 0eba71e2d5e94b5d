package verify

import (
	"context"
	"crypto"
	"fmt"
	"strings"

	"github.com/sigstore/cosign/v2/pkg/cosign"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
)

const cosignKeySuffix = ".pub"

// publicKeys accepts a signature by any of a Secret's keys.
type publicKeys struct {
	secret string
	keys   []publicKey
}

type publicKey struct {
	entry    string
	verifier signature.Verifier
}

func readPublicKeys(secret Secret) (signers, error) {
	allowed := publicKeys{secret: secret.String()}
	for _, entry := range secret.entries(func(key string) bool { return strings.HasSuffix(key, cosignKeySuffix) }) {
		key, err := cryptoutils.UnmarshalPEMToPublicKey(secret.Data[entry])
		var verifier signature.Verifier
		if err == nil {
			verifier, err = signature.LoadVerifier(key, crypto.SHA256)
		}
		// The parser's error is dropped, as it may quote the Secret.
		if err != nil {
			return nil, fmt.Errorf(
				"%s in %s is not a PEM public key: use the cosign.pub of cosign generate-key-pair",
				entry, secret)
		}
		allowed.keys = append(allowed.keys, publicKey{entry, verifier})
		// cosign 2 hashes with SHA-256 whatever the key; cosign 3 picks the hash that suits it.
		if verifier, err := signature.LoadDefaultVerifier(key); err == nil {
			allowed.keys = append(allowed.keys, publicKey{entry, verifier})
		}
	}
	if len(allowed.keys) == 0 {
		return nil, fmt.Errorf("there is no public key in %s: add one under a name that ends in %s",
			secret, cosignKeySuffix)
	}
	return allowed, nil
}

func (p publicKeys) accept(ctx context.Context, sig claim) (string, error) {
	for _, key := range p.keys {
		opts := &cosign.CheckOpts{
			SigVerifier:     key.verifier,
			TrustedMaterial: &root.BaseTrustedMaterial{},
			IgnoreTlog:      true,
			Offline:         true,
		}
		if _, err := sig.verify(ctx, opts); err == nil {
			return fmt.Sprintf("cosign key %s of %s", key.entry, p.secret), nil
		}
	}
	return "", fmt.Errorf(
		"a signature was made by none of the keys in %s: add the signer's public key if you trust it",
		p.secret)
}
