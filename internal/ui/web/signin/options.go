package signin

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"

	"github.com/spf13/pflag"
)

// AllGroups stands in Options.Groups for every group that a person has.
const AllGroups = "*"

// Options say where people sign in, and who they then are to Kubernetes.
type Options struct {
	// URL is where people open the page.
	URL string
	// Issuer is empty if there is no sign-in.
	Issuer                        string
	ClientID, ClientSecretFile    string
	Scopes                        []string
	UsernameClaim, UsernamePrefix string
	GroupsClaim, GroupsPrefix     string
	// Groups are those that are passed on, as the provider names them.
	Groups []string
}

// AddFlags defines the flags.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Issuer, "oidc-issuer", "",
		"`URL` of the OpenID Connect provider at which people sign in; each then acts as themselves, by impersonation")
	fs.StringVar(&o.URL, "url", "", "with --oidc-issuer, the `URL` at which people open the page")
	fs.StringVar(&o.ClientID, "oidc-client-id", "", "the page's `ID` at the provider")
	fs.StringVar(&o.ClientSecretFile, "oidc-client-secret-file", "",
		"`file` with the page's secret at the provider; leave it out for a public client")
	fs.StringSliceVar(&o.Scopes, "oidc-scopes", []string{"email", "profile"}, "`scopes` to ask for, beside openid")
	fs.StringVar(&o.UsernameClaim, "oidc-username-claim", "email", "`claim` of the ID token that names the user")
	fs.StringVar(&o.UsernamePrefix, "oidc-username-prefix", "oidc:", "`text` to put before the user's name")
	fs.StringVar(&o.GroupsClaim, "oidc-groups-claim", "groups", "`claim` of the ID token that lists the user's groups")
	fs.StringVar(&o.GroupsPrefix, "oidc-groups-prefix", "oidc:", "`text` to put before each group's name")
	// One to a flag, since the name of a directory's group may have commas.
	fs.StringArrayVar(&o.Groups, "oidc-group", nil,
		"a `group` of the provider that is passed on to Kubernetes, or * for all; repeat it for more")
}

// Enabled says whether people sign in.
func (o Options) Enabled() bool { return o.Issuer != "" }

// Validate refuses flags that don't go together, and URLs that would send a credential in the clear.
func (o Options) Validate() error {
	switch {
	case !o.Enabled() && o.URL+o.ClientID+o.ClientSecretFile != "":
		return errors.New("--url and the --oidc flags need --oidc-issuer")
	case !o.Enabled():
		return nil
	case o.ClientID == "":
		return errors.New("--oidc-issuer needs --oidc-client-id, which the provider gives when you register the page")
	case o.UsernameClaim == "":
		return errors.New("--oidc-username-claim is empty. Name a claim, such as email or sub")
	case isReserved(o.UsernamePrefix) || isReserved(o.GroupsPrefix):
		return fmt.Errorf("a prefix must not begin with %s, which Kubernetes keeps for itself", reservedPrefix)
	}
	if _, err := secureURL("--oidc-issuer", o.Issuer); err != nil {
		return err
	}
	page, err := secureURL("--url", o.URL)
	if err == nil && (page.Path != "" && page.Path != "/" || page.RawQuery != "") {
		return errors.New("--url must have no path. Give the page a host name of its own")
	}
	return err
}

func secureURL(flag, text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.User != nil ||
		parsed.Scheme != "https" && (parsed.Scheme != "http" || !IsLoopback(parsed.Hostname())) {
		return nil, fmt.Errorf("%s must be like https://host.example.com. Plain HTTP is only for loopback", flag)
	}
	return parsed, nil
}

// IsLoopback says whether a host can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
