package cloud

import "errors"

// Route is what a source's author has chosen about the way to a host. They must not be able to collect a token by it.
type Route struct {
	// Plain allows HTTP. OwnAuthority and OwnProxy are a certSecretRef and a proxySecretRef.
	Plain, OwnAuthority, OwnProxy bool
}

// Check refuses a route on which a proxy of the source's own could read the requests.
func (r Route) Check() error {
	if r.OwnProxy && (r.Plain || r.OwnAuthority) {
		return errors.New(
			"a cloud's token is not sent through spec.proxySecretRef over plain HTTP or with the source's own CA, " +
				"where the proxy could read it: remove one of them, or set HTTPS_PROXY and SSL_CERT_DIR for helmrun",
		)
	}
	return nil
}
