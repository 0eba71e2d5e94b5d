package web

import (
	"fmt"
	"net"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/ui/web/signin"
)

// Options configure the server.
type Options struct {
	Listen   string
	ReadOnly bool
	// Namespace is where to look first for someone who may not list namespaces.
	Namespace string
	// HelmrunNamespace is where the policy is read.
	HelmrunNamespace string
	SignIn           signin.Options
}

// AddFlags defines the flags. Namespace has none.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Listen, "listen", "127.0.0.1:8484",
		"`HOST:PORT` to serve on, which must be loopback unless people sign in; port 0 takes a free one")
	fs.BoolVar(&o.ReadOnly, "read-only", false, "turn off every action")
	fs.StringVar(&o.HelmrunNamespace, "helmrun-namespace", names.Namespace, "`namespace` in which helmrun is installed")
	o.SignIn.AddFlags(fs)
}

// Validate refuses options that would let a stranger use the server's own credentials.
func (o Options) Validate() error {
	host, _, err := net.SplitHostPort(o.Listen)
	if err != nil {
		return fmt.Errorf("--listen is %q, but must be HOST:PORT, such as 127.0.0.1:8484", o.Listen)
	}
	if !o.SignIn.Enabled() && !signin.IsLoopback(host) {
		return fmt.Errorf("--listen is %s, where others could use your credentials. "+
			"Listen on 127.0.0.1, or have people sign in with --oidc-issuer", o.Listen)
	}
	return o.SignIn.Validate()
}
