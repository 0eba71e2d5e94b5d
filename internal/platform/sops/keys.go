package sops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"filippo.io/age"
	agearmor "filippo.io/age/armor"
	"github.com/ProtonMail/go-crypto/openpgp"
	pgparmor "github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/getsops/sops/v3/keyservice"

	"github.com/helmrun/helmrun/internal/platform/charset"
)

// maxDataKey is ample for a data key, or a share of one. A PGP message may be compressed, and so be a bomb.
const maxDataKey = 1 << 10

// Keys are private keys.
type Keys struct {
	age []age.Identity
	pgp openpgp.EntityList
}

// ParseKeys reads a Secret's data as Flux's kustomize-controller lays it out: age keys in *.agekey, and armoured PGP
// keys in *.asc. Its errors quote no key.
func ParseKeys(data map[string][]byte) (Keys, error) {
	var keys Keys
	for _, name := range slices.Sorted(maps.Keys(data)) {
		text := charset.NewReader(bytes.NewReader(data[name]))
		switch path.Ext(name) {
		case ".agekey":
			identities, err := age.ParseIdentities(text)
			if err != nil {
				return Keys{}, fmt.Errorf("%s holds something other than age keys: "+
					"fill it with the output of age-keygen. Plugins and SSH keys are not supported", name)
			}
			keys.age = append(keys.age, identities...)
		case ".asc":
			ring, err := openpgp.ReadArmoredKeyRing(text)
			if err != nil || !slices.ContainsFunc(ring.DecryptionKeys(), isUnlocked) {
				return Keys{}, fmt.Errorf("%s holds no PGP private key without a passphrase: "+
					"fill it with the output of gpg --export-secret-keys --armor", name)
			}
			keys.pgp = append(keys.pgp, ring...)
		}
	}
	if len(keys.age)+len(keys.pgp) == 0 {
		return Keys{}, errors.New("it has no key whose name ends in .agekey or .asc: add an age or a PGP key")
	}
	return keys, nil
}

func isUnlocked(key openpgp.Key) bool { return !key.PrivateKey.Encrypted }

// keyService opens data keys for the library.
type keyService struct {
	keyservice.UnimplementedKeyServiceServer
	keys Keys
}

// Decrypt implements keyservice.KeyServiceServer.
func (s keyService) Decrypt(
	_ context.Context, request *keyservice.DecryptRequest,
) (*keyservice.DecryptResponse, error) {
	opened, err := s.open(request.GetKey(), bytes.NewReader(request.GetCiphertext()))
	if err != nil {
		return nil, err
	}
	dataKey, err := io.ReadAll(io.LimitReader(opened, maxDataKey))
	return &keyservice.DecryptResponse{Plaintext: dataKey}, err
}

func (s keyService) open(recipient *keyservice.Key, sealed io.Reader) (io.Reader, error) {
	switch {
	case recipient.GetAgeKey() != nil:
		return age.Decrypt(agearmor.NewReader(sealed), s.keys.age...)
	case recipient.GetPgpKey() != nil:
		block, err := pgparmor.Decode(sealed)
		if err != nil {
			return nil, err
		}
		message, err := openpgp.ReadMessage(block.Body, s.keys.pgp, nil, nil)
		if err != nil {
			return nil, err
		}
		if !message.IsEncrypted {
			return nil, ErrNoKey
		}
		return message.UnverifiedBody, nil
	}
	return nil, ErrNoKey
}
