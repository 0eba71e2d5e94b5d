package signin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestWhoTheClaimsAreToKubernetes(t *testing.T) {
	prefixed := Options{
		UsernameClaim: "email", UsernamePrefix: "oidc:", GroupsClaim: "groups", GroupsPrefix: "oidc:",
		Groups: []string{"a", "system:masters"},
	}
	bare := Options{UsernameClaim: "sub", GroupsClaim: "groups", Groups: []string{AllGroups}}
	halves := Options{UsernameClaim: "sub", UsernamePrefix: "sys"}
	for _, c := range []struct {
		options      Options
		claims, want string
	}{
		{prefixed, `{"email": "u", "groups": ["a", "b", "system:masters"]}`, "oidc:u [oidc:a oidc:system:masters]"},
		{prefixed, `{"email": "u", "email_verified": true, "groups": "a"}`, "oidc:u [oidc:a]"},
		{prefixed, `{"email": "u", "email_verified": false}`, "has not verified"},
		{prefixed, `{"email": "u", "email_verified": "false"}`, "has not verified"},
		{prefixed, `{"email": 7}`, "has no claim email"},
		{bare, `{"sub": "u", "groups": ["b", "system:masters", "\tsystem:masters", "", 7]}`, "u [b]"},
		{bare, `{"sub": ""}`, "has no claim sub"},
		{bare, `{"sub": "system:admin"}`, "can't be a user's name"},
		{bare, `{"sub": "u\nImpersonate-Group: system:masters"}`, "can't be a user's name"},
		{halves, `{"sub": "tem:admin"}`, "can't be a user's name"},
	} {
		var claims map[string]any
		if err := json.Unmarshal([]byte(c.claims), &claims); err != nil {
			t.Fatal(err)
		}
		identity, err := c.options.identityOf(claims)
		got := fmt.Sprint(identity.UserName, " ", identity.Groups)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s (%v), want %s", c.claims, got, err, c.want)
		}
	}
}
