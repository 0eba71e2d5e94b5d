// Package sops decrypts a file that SOPS has encrypted, with the age and PGP keys that it is given and nothing else.
//
// The library's own way to a file's data key tries the environment, key files, gpg, age's plugins and whatever
// service the file names. It is never taken.
package sops

import (
	"errors"
	"fmt"
	"time"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/keyservice"
	"github.com/getsops/sops/v3/logging"
	"github.com/getsops/sops/v3/stores"
	"github.com/sirupsen/logrus"
)

// maxRecipients bounds the private-key operations that one file can ask for.
const maxRecipients = 256

// The library's errors may quote a value, or the MAC, which is a digest of all of them. None is passed on.
var (
	// ErrNotEncrypted is for a file that has none of SOPS's metadata.
	ErrNotEncrypted = errors.New("it is not encrypted with SOPS")
	// ErrNoKey is for a file that none of the keys opens.
	ErrNoKey = errors.New("none of the keys opens it")
	// ErrDamaged is for a file that fails SOPS's checks.
	ErrDamaged = errors.New("it is damaged, or was changed without sops, so that it fails SOPS's integrity check: " +
		"restore it, and edit it only with sops")
)

func init() {
	// The library would write a file's comments to the process's standard error.
	logging.SetLevel(logrus.PanicLevel)
}

// Decrypt returns the YAML in an encrypted YAML or JSON file, once its MAC is checked.
func Decrypt(text []byte, keys Keys) (_ []byte, err error) {
	defer func() {
		// The cipher panics on an IV of no bytes, for one.
		if recover() != nil {
			err = ErrDamaged
		}
	}()
	branch, err := ReadYAML(text)
	if err != nil {
		return nil, ErrDamaged
	}
	var tree sops.Tree
	tree.Branches, tree.Metadata, err = stores.ExtractMetadata(sops.TreeBranches{branch}, stores.MetadataOpts{})
	if errors.Is(err, sops.MetadataNotFound) {
		return nil, ErrNotEncrypted
	} else if err != nil {
		return nil, ErrDamaged
	}
	recipients := 0
	for _, group := range tree.Metadata.KeyGroups {
		recipients += len(group)
	}
	if recipients > maxRecipients {
		return nil, fmt.Errorf("it is encrypted for %d keys, and may be for %d at most", recipients, maxRecipients)
	}
	services := []keyservice.KeyServiceClient{keyservice.NewCustomLocalClient(keyService{keys: keys})}
	dataKey, err := tree.Metadata.GetDataKeyWithKeyServices(services, nil)
	if err != nil {
		return nil, ErrNoKey
	}
	cipher := aes.NewCipher()
	mac, err := tree.Decrypt(dataKey, cipher)
	if err != nil {
		return nil, ErrDamaged
	}
	modified := tree.Metadata.LastModified.Format(time.RFC3339)
	if recorded, err := cipher.Decrypt(tree.Metadata.MessageAuthenticationCode, dataKey, modified); err != nil ||
		recorded != mac {
		return nil, ErrDamaged
	}
	plain, err := WriteYAML(tree.Branches[0])
	if err != nil {
		return nil, ErrDamaged
	}
	return plain, nil
}
