package node

import (
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// writeCredentials makes new keys and one administrator, which the node's own daemons also act as.
func writeCredentials(dir Dir) error {
	accountsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	tlsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	certificate, err := selfSign(tlsKey)
	if err != nil {
		return err
	}
	token := rand.Text()
	kubeconfig, err := clientcmd.Write(api.Config{
		CurrentContext: Name,
		Contexts:       map[string]*api.Context{Name: {Cluster: Name, AuthInfo: "admin"}},
		Clusters: map[string]*api.Cluster{
			Name: {Server: "https://" + Address + ":6443", CertificateAuthorityData: certificate},
		},
		AuthInfos: map[string]*api.AuthInfo{"admin": {Token: token}},
	})
	if err != nil {
		return err
	}
	for path, data := range map[string][]byte{
		dir.state("accounts.key"): accountsKey,
		dir.state("tls.key"):      tlsKey,
		dir.state("tls.crt"):      certificate,
		dir.state("tokens.csv"):   []byte(token + ",admin,admin,system:masters\n"),
		dir.state("kubeconfig"):   kubeconfig,
		dir.Kubeconfig():          kubeconfig,
	} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// selfSign returns the API server's certificate, which is also the cluster's CA and what the kubelet trusts.
func selfSign(keyPEM []byte) ([]byte, error) {
	parsed, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	key := parsed.(crypto.Signer)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: Name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses:           []net.IP{net.ParseIP(Address), net.ParseIP(serviceAddress), net.IPv4(127, 0, 0, 1)},
		DNSNames: []string{
			"kubernetes",
			"kubernetes.default",
			"kubernetes.default.svc",
			"kubernetes.default.svc.cluster.local",
		},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}
