package verify

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

const (
	sshKeySuffix = ".sshpub"
	// gitNamespace keeps a signature that was made for a file or an email from passing for one on a commit.
	gitNamespace = "git"
)

// Git checks the PGP or SSH signature on a commit or tag, which messages call what ("commit 1a2b…").
// The payload is the object without its signature.
//
// Entries of the Secret whose names end in .sshpub hold SSH keys, one to a line. The others hold PGP keys.
func Git(keys Secret, what string, payload []byte, signature string) (string, error) {
	var signer string
	var err error
	switch {
	case strings.TrimSpace(signature) == "":
		return "", refuse("%s is not signed: sign it with a key that is in %s", what, keys)
	case strings.HasPrefix(signature, "-----BEGIN SSH SIGNATURE-----"):
		signer, err = verifySSH(keys, payload, signature)
	case strings.HasPrefix(signature, armourStart):
		var block *armor.Block
		if block, err = armor.Decode(strings.NewReader(signature)); err != nil {
			return "", refuse("%s is not trusted: its PGP signature can't be read: %w", what, err)
		}
		signer, err = verifyPGP(keys, payload, block.Body)
	default:
		err = errors.New("its signature is neither PGP nor SSH, the two kinds that helmrun checks")
	}
	if err != nil {
		return "", refuse("%s is not trusted: %w", what, err)
	}
	return fmt.Sprintf("%s is signed by %s", what, signer), nil
}

func verifySSH(keys Secret, payload []byte, armoured string) (string, error) {
	signature, err := sshsig.Unarmor([]byte(armoured))
	if err != nil {
		return "", fmt.Errorf("its SSH signature can't be read: %w", err)
	}
	fingerprint := ssh.FingerprintSHA256(signature.PublicKey)
	for _, entry := range keys.entries(func(key string) bool { return strings.HasSuffix(key, sshKeySuffix) }) {
		allowed, err := readSSHKeys(keys.Data[entry])
		if err != nil {
			return "", fmt.Errorf("%s in %s: %w", entry, keys, err)
		}
		for _, key := range allowed {
			if !bytes.Equal(key.Marshal(), signature.PublicKey.Marshal()) {
				continue
			}
			err := sshsig.Verify(bytes.NewReader(payload), signature, key, signature.HashAlgorithm, gitNamespace)
			if err != nil {
				return "", fmt.Errorf("its SSH signature is not valid: %w", err)
			}
			return fmt.Sprintf("SSH key %s (%s in %s)", fingerprint, entry, keys), nil
		}
	}
	return "", fmt.Errorf(
		"it is signed by SSH key %s, which is in no %s entry of %s: add the key if you trust it",
		fingerprint, sshKeySuffix, keys)
}

func readSSHKeys(data []byte) ([]ssh.PublicKey, error) {
	var keys []ssh.PublicKey
	for i, line := range bytes.Split(data, []byte("\n")) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		key, _, options, _, err := ssh.ParseAuthorizedKey(line)
		// Options, such as valid-before, restrict a key. To ignore them would trust it further than was meant.
		if err != nil || len(options) > 0 {
			return nil, fmt.Errorf("line %d is not a plain SSH public key: write it as ssh-keygen's .pub file has it",
				i+1)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
