package transport

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// damagedProxy takes the place of a variable that is no URL, so that NO_PROXY still exempts its hosts.
const damagedProxy = "http://damaged.invalid"

func proxyFor(fixed *url.URL) func(*http.Request) (*url.URL, error) {
	if fixed != nil {
		return http.ProxyURL(fixed)
	}
	config := httpproxy.FromEnvironment()
	for _, address := range []*string{&config.HTTPProxy, &config.HTTPSProxy} {
		if *address != "" && !isProxyAddress(*address) {
			*address = damagedProxy
		}
	}
	choose := config.ProxyFunc()
	return func(req *http.Request) (*url.URL, error) {
		proxy, err := choose(req.URL)
		if proxy != nil && proxy.String() == damagedProxy {
			return nil, fmt.Errorf("the variable %s_PROXY is not a valid URL: it must not end in a newline, "+
				"and signs such as /, # and %% in its password must be "+
				"percent-encoded", strings.ToUpper(req.URL.Scheme))
		}
		return proxy, err
	}
}

// isProxyAddress is false where net/http would silently go round the proxy, or take a part of the login for its host.
func isProxyAddress(address string) bool {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	return err == nil && (u.User != nil || !strings.Contains(address, "@"))
}

// ProxyFromEnvironment is net/http's function of that name, but refuses a variable that is damaged.
func ProxyFromEnvironment(req *http.Request) (*url.URL, error) { return proxyFor(nil)(req) }
