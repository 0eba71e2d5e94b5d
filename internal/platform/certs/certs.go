// Package certs makes a process trust an operator's certificate authorities.
package certs

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const flag = "ca-certificates"

// Certificates is PEM text. It is no file's name, so that a variable can carry it to a pod that mounts nothing.
type Certificates string

// AddFlag defines the flag that sets c.
func (c *Certificates) AddFlag(fs *pflag.FlagSet) {
	fs.StringVar((*string)(c), flag, "", "certificate authorities to trust beside the system's, as `PEM` text")
}

// Trust adds the certificates to the system's, for every client in the process. A main may call it once.
func (c Certificates) Trust() error {
	if strings.TrimSpace(string(c)) == "" {
		return nil
	}
	added, err := c.parse()
	if err != nil {
		return fmt.Errorf("--%s, which the chart's value caCertificates sets: %w", flag, err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, certificate := range added {
		roots.AddCert(certificate)
	}
	// With this setting the fallback takes the place of the system's pool, also in libraries that take no TLS settings.
	godebug := strings.TrimPrefix(os.Getenv("GODEBUG")+",x509usefallbackroots=1", ",")
	if err := os.Setenv("GODEBUG", godebug); err != nil {
		return err
	}
	x509.SetFallbackRoots(roots)
	return nil
}

// parse quotes nothing in its errors, as the text may be a key that was pasted by mistake.
func (c Certificates) parse() (certificates []*x509.Certificate, err error) {
	for block, rest := pem.Decode([]byte(c)); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("block %d is not a certificate: leave it out", len(certificates)+1)
		}
		certificates = append(certificates, certificate)
	}
	// Decode passes over a damaged block.
	if len(certificates) == 0 || len(certificates) != strings.Count(string(c), "-----BEGIN") {
		return nil, errors.New(
			"it must be whole PEM certificates, each from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----",
		)
	}
	return certificates, nil
}
