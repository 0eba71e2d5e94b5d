package signin

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/client-go/rest"
)

// reservedPrefix begins the names of Kubernetes' own users and groups, such as system:masters.
const reservedPrefix = "system:"

func isReserved(name string) bool { return strings.HasPrefix(strings.ToLower(name), reservedPrefix) }

// isSafe says whether a name may be impersonated. It travels in a header, whose reader trims spaces.
// An empty one would turn impersonation off, and leave the server's own permissions.
func isSafe(name string) bool {
	return name != "" && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl) &&
		!isReserved(name)
}

// identityOf returns who the claims of an ID token are to Kubernetes.
func (o Options) identityOf(claims map[string]any) (rest.ImpersonationConfig, error) {
	var none rest.ImpersonationConfig
	name, _ := claims[o.UsernameClaim].(string)
	verified, stated := claims["email_verified"]
	switch {
	case name == "":
		return none, fmt.Errorf("the ID token has no claim %s. Ask for its scope with --oidc-scopes, "+
			"or name another with --oidc-username-claim", o.UsernameClaim)
	case o.UsernameClaim == "email" && stated && verified != true:
		return none, fmt.Errorf("the provider has not verified the email address %q. Verify it there first", name)
	case !isSafe(o.UsernamePrefix + name):
		return none, fmt.Errorf("%q can't be a user's name: it begins with %s, or has a control character "+
			"or a space at an end. Sign in as someone else", o.UsernamePrefix+name, reservedPrefix)
	}
	identity := rest.ImpersonationConfig{UserName: o.UsernamePrefix + name}
	groups, isList := claims[o.GroupsClaim].([]any)
	if !isList {
		// Some providers write a single group as a string.
		groups = []any{claims[o.GroupsClaim]}
	}
	for _, item := range groups {
		group, _ := item.(string)
		passedOn := slices.Contains(o.Groups, AllGroups) || slices.Contains(o.Groups, group)
		if group != "" && passedOn && isSafe(o.GroupsPrefix+group) {
			identity.Groups = append(identity.Groups, o.GroupsPrefix+group)
		}
	}
	return identity, nil
}
