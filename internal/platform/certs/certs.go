// Package certs makes a process trust an operator's certificate authorities.
package certs

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

const (
	flag = "ca-certificates"

	dirVariable = "SSL_CERT_DIR"
	// systemDir is where Go looks if the variable is not set.
	systemDir = "/etc/ssl/certs"
)

// Certificates is PEM text. It is no file's name, so that a variable can carry it to a pod that mounts nothing.
type Certificates string

// AddFlag defines the flag that sets c.
func (c *Certificates) AddFlag(fs *pflag.FlagSet) {
	fs.StringVar((*string)(c), flag, "", "certificate authorities to trust beside the system's, as `PEM` text")
}

// Trust adds the certificates to the system's, for every client in the process, also those of libraries.
// Go reads the system's once, so a main calls this before any connection. For a moment it needs a folder in temp,
// which is the default for temporary files if empty.
func (c Certificates) Trust(temp string) error {
	if strings.TrimSpace(string(c)) == "" {
		return nil
	}
	added, err := c.parse()
	if err == nil {
		err = c.load(temp, added)
	}
	if err != nil {
		return fmt.Errorf("--%s, which the chart's value caCertificates sets: %w", flag, err)
	}
	return nil
}

// load has Go read the system's authorities now, with c in one more folder of SSL_CERT_DIR.
func (c Certificates) load(temp string, added []*x509.Certificate) error {
	dir, err := os.MkdirTemp(temp, "helmrun-ca-")
	if err != nil {
		return fmt.Errorf("it needs a writable folder: %w", err)
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "ca.crt"), []byte(c), 0o600); err != nil {
		return err
	}
	if err := os.Setenv(dirVariable, cmp.Or(os.Getenv(dirVariable), systemDir)+":"+dir); err != nil {
		return err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return err
	}
	wanted := roots.Clone()
	for _, certificate := range added {
		wanted.AddCert(certificate)
	}
	if !roots.Equal(wanted) {
		return errors.New("this process does not take them from " + dirVariable + ": add them to the system's")
	}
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
