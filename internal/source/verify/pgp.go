package verify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
)

const armourStart = "-----BEGIN PGP "

// verifyPGP checks a detached, binary signature against every PGP key in the Secret, and names the signer.
func verifyPGP(keys Secret, payload []byte, signature io.Reader) (string, error) {
	ring, err := readKeyring(keys)
	if err != nil {
		return "", err
	}
	signer, err := openpgp.CheckDetachedSignature(ring, bytes.NewReader(payload), signature, nil)
	switch {
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return "", fmt.Errorf(
			"it is signed by a PGP key that is not in %s: add the signer's public key if you trust it",
			keys)
	case errors.Is(err, pgperrors.ErrKeyExpired), errors.Is(err, pgperrors.ErrKeyRevoked):
		return "", fmt.Errorf("the signer's key in %s has expired or been revoked: renew or replace it",
			keys)
	case err != nil:
		return "", fmt.Errorf("its PGP signature is not valid: %w", err)
	}
	who := fmt.Sprintf("PGP key %X", signer.PrimaryKey.Fingerprint)
	if identity := signer.PrimaryIdentity(); identity != nil {
		who = fmt.Sprintf("%s (%s)", identity.Name, who)
	}
	return who, nil
}

func readKeyring(keys Secret) (openpgp.EntityList, error) {
	var ring openpgp.EntityList
	for _, entry := range keys.entries(func(key string) bool { return !strings.HasSuffix(key, sshKeySuffix) }) {
		entities, err := readPGPKeys(keys.Data[entry])
		// The parser's error is dropped, as it may quote the Secret.
		if err != nil || len(entities) == 0 {
			return nil, fmt.Errorf("%s in %s holds no PGP key: fill it with the output of gpg --export",
				entry, keys)
		}
		ring = append(ring, entities...)
	}
	if len(ring) == 0 {
		return nil, fmt.Errorf("there is no PGP key in %s: add the output of gpg --export", keys)
	}
	return ring, nil
}

// readPGPKeys reads a binary keyring, or any number of armoured ones: the library stops after the first.
func readPGPKeys(data []byte) (openpgp.EntityList, error) {
	blocks := strings.Split(string(data), armourStart)[1:]
	if len(blocks) == 0 {
		return openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	var ring openpgp.EntityList
	for _, block := range blocks {
		entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(armourStart + block))
		if err != nil {
			return nil, err
		}
		ring = append(ring, entities...)
	}
	return ring, nil
}
