package chartref

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/helmrun/helmrun/internal/run/workspace"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// keys says whose signatures are accepted.
type keys struct {
	from                   workspace.Dir
	cosign, pgp, ssh, root map[string][]byte
	identity               *verify.Identity
	// notation is a trust policy with its certificates.
	notation map[string][]byte
}

func (k keys) any() bool {
	return len(k.cosign)+len(k.pgp)+len(k.ssh)+len(k.notation) > 0 || k.identity != nil
}

func (c Chart) readKeys() (keys, error) {
	k := keys{
		from:   c.Keys,
		cosign: map[string][]byte{},
		pgp:    map[string][]byte{},
		ssh:    map[string][]byte{},
		root:   map[string][]byte{},

		notation: map[string][]byte{},
	}
	files, err := c.Keys.Files()
	if err != nil {
		return k, err
	}
	_, hasTrustPolicy := files[verify.TrustPolicyKey]
	for name, data := range files {
		switch {
		case name == verify.TrustPolicyKey, hasTrustPolicy && verify.IsCertificateEntry(name):
			k.notation[name] = data
		case name == verify.TrustedRootKey:
			k.root[name] = data
		case path.Ext(name) == ".pub":
			k.cosign[name] = data
		case path.Ext(name) == ".sshpub":
			k.ssh[name] = data
		default:
			k.pgp[name] = data
		}
	}
	if c.Issuer != "" || c.Subject != "" {
		k.identity = &verify.Identity{Issuer: "^(?:" + c.Issuer + ")$", Subject: "^(?:" + c.Subject + ")$"}
		for name, pattern := range map[string]string{"keyless-issuer": c.Issuer, "keyless-subject": c.Subject} {
			if _, err := regexp.Compile(pattern); err != nil {
				return k, fmt.Errorf("the parameter %s is not a regular expression: %w", name, err)
			} else if pattern == "" {
				return k, fmt.Errorf(
					"the parameter %s is empty: a keyless check needs both the issuer and the subject",
					name,
				)
			}
		}
	}
	if c.Keys.Bound() && !k.any() {
		return k, fmt.Errorf(
			"%s holds no public key: add one, or set keyless-issuer and keyless-subject, or leave it unbound",
			c.Keys,
		)
	}
	return k, nil
}

func (k keys) secret(sets ...map[string][]byte) verify.Secret {
	secret := verify.Secret{Label: k.from.String(), Data: map[string][]byte{}}
	for _, set := range sets {
		maps.Copy(secret.Data, set)
	}
	return secret
}

// onlyPGP refuses what can't be checked of a chart that can have nothing but a provenance file.
func (k keys) onlyPGP(what string) error {
	switch {
	case k.identity != nil, len(k.pgp) == 0 && len(k.cosign) > 0:
		return k.refuseCosign(what)
	case len(k.pgp) == 0 && len(k.notation) > 0:
		return k.refuseNotation(what)
	case len(k.pgp) == 0 && len(k.ssh) > 0:
		return fmt.Errorf(
			"%s holds only SSH keys, which sign Git commits and not %s: add the PGP key of its provenance file",
			k.from, what,
		)
	}
	return nil
}

func (k keys) refuseCosign(what string) error {
	return fmt.Errorf(
		"cosign signs only charts in a registry, not %s: give no keyless identity, and put PGP keys in %s",
		what, k.from,
	)
}

func (k keys) refuseNotation(what string) error {
	return fmt.Errorf("notation signs only charts in a registry, not %s: put PGP keys in %s", what, k.from)
}

// verifiers returns every check that there are keys for and that the repository can have, and one at least if there
// are any keys.
func (k keys) verifiers(inRegistry bool) (source.Verifiers, error) {
	var v source.Verifiers
	if !inRegistry || len(k.cosign)+len(k.notation) == 0 && k.identity == nil {
		if err := k.onlyPGP("a chart in a Helm repository"); err != nil {
			return v, err
		}
	}
	if len(k.pgp) > 0 {
		v.Keyring = new(k.secret(k.pgp))
	}
	if inRegistry && len(k.cosign) > 0 {
		v.Cosign = append(v.Cosign, verify.Cosign{Keys: new(k.secret(k.cosign))})
	}
	if inRegistry && len(k.notation) > 0 {
		v.Notation = &verify.Notation{Trust: k.secret(k.notation)}
	}
	if k.identity != nil {
		keyless := verify.Cosign{Identities: []verify.Identity{*k.identity}}
		if len(k.root) > 0 {
			keyless.TrustedRoot = new(k.secret(k.root))
		}
		v.Cosign = append(v.Cosign, keyless)
	}
	return v, nil
}

// readCertificates takes every certificate that is not the client's for an authority,
// as a ConfigMap may call it anything.
func readCertificates(dir workspace.Dir) (map[string][]byte, error) {
	files, err := dir.Files()
	if err != nil {
		return nil, err
	}
	certs := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name == "tls.crt" || name == "tls.key" {
			certs[name] = files[name]
		} else if ext := path.Ext(name); ext == ".crt" || ext == ".pem" {
			certs["ca.crt"] = slices.Concat(certs["ca.crt"], files[name], []byte("\n"))
		}
	}
	if len(files) > 0 && len(certs) == 0 {
		return nil, errors.New(
			dir.String() + " holds no certificate: give the authority's a name that ends in .crt or .pem",
		)
	}
	return certs, nil
}
