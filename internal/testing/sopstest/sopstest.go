// Package sopstest encrypts files with SOPS's own library, as the sops command does.
package sopstest

import (
	"bytes"
	"io"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	sopsage "github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/keys"
	"github.com/getsops/sops/v3/pgp"
	"github.com/getsops/sops/v3/stores"

	sopsfile "github.com/helmrun/helmrun/internal/platform/sops"
)

// Key is a recipient.
type Key struct {
	// Secret is the data of a Secret that holds the private key.
	Secret map[string][]byte
	// Seal returns the recipient's entry in a file's metadata.
	Seal func(dataKey []byte) keys.MasterKey
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// NewAgeKey makes an age key.
func NewAgeKey(t testing.TB) Key {
	t.Helper()
	identity, err := age.GenerateX25519Identity()
	check(t, err)
	return Key{
		Secret: map[string][]byte{"team.agekey": []byte("# created: today\n" + identity.String() + "\n")},
		Seal: func(dataKey []byte) keys.MasterKey {
			key, err := sopsage.MasterKeyFromRecipient(identity.Recipient().String())
			check(t, err)
			check(t, key.Encrypt(dataKey))
			return key
		},
	}
}

// NewPGPKey makes a PGP key with no passphrase.
func NewPGPKey(t testing.TB) Key {
	t.Helper()
	entity, err := openpgp.NewEntity("team", "", "team@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	check(t, err)
	private := armoured(t, openpgp.PrivateKeyType, func(w io.Writer) { check(t, entity.SerializePrivate(w, nil)) })
	return Key{
		Secret: map[string][]byte{"team.asc": private},
		Seal: func(dataKey []byte) keys.MasterKey {
			key := pgp.NewMasterKeyFromFingerprint(entity.PrimaryKey.KeyIdString())
			key.SetEncryptedDataKey(armoured(t, "PGP MESSAGE", func(w io.Writer) {
				plain, err := openpgp.Encrypt(w, []*openpgp.Entity{entity}, nil, nil, nil)
				check(t, err)
				_, err = plain.Write(dataKey)
				check(t, err)
				check(t, plain.Close())
			}))
			return key
		},
	}
}

func armoured(t testing.TB, kind string, write func(io.Writer)) []byte {
	var text bytes.Buffer
	w, err := armor.Encode(&text, kind, nil)
	check(t, err)
	write(w)
	check(t, w.Close())
	return text.Bytes()
}

// Encrypt returns YAML encrypted for each of the recipients. Keys that end in _unencrypted stay as they are.
func Encrypt(t testing.TB, text string, recipients ...Key) string {
	t.Helper()
	cipher, dataKey := aes.NewCipher(), bytes.Repeat([]byte{7}, 32)
	branch, err := sopsfile.ReadYAML([]byte(text))
	check(t, err)
	var group sops.KeyGroup
	for _, recipient := range recipients {
		group = append(group, recipient.Seal(dataKey))
	}
	tree := sops.Tree{Branches: sops.TreeBranches{branch}, Metadata: sops.Metadata{
		KeyGroups: []sops.KeyGroup{group}, LastModified: time.Now().UTC(), Version: "3.13.0",
		UnencryptedSuffix: sops.DefaultUnencryptedSuffix,
	}}
	mac, err := tree.Encrypt(dataKey, cipher)
	check(t, err)
	modified := tree.Metadata.LastModified.Format(time.RFC3339)
	tree.Metadata.MessageAuthenticationCode, err = cipher.Encrypt(mac, dataKey, modified)
	check(t, err)
	branches, err := stores.SerializeMetadata(tree, stores.MetadataOpts{})
	check(t, err)
	encrypted, err := sopsfile.WriteYAML(branches[0])
	check(t, err)
	return string(encrypted)
}
