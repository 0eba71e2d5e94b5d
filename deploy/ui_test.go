package deploy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// test/web runs the page with these objects' flags and permissions.
const withUI = "--set=ui.enabled=true,ui.url=https://helmrun.example.com," +
	"ui.oidc.issuer=https://id.example.com,ui.oidc.clientID=helmrun"

func TestThePageIsOffByDefault(t *testing.T) {
	for key := range render(t) {
		if strings.HasSuffix(key, "-ui") {
			t.Errorf("the chart has %s", key)
		}
	}
}

func TestThePageMayImpersonateOnlyTheGroupsThatAreNamed(t *testing.T) {
	for groups, want := range map[string]string{
		"[]":         "",
		`["a", "b"]`: "[oidc:a oidc:b]",
		`["*"]`:      "[]",
	} {
		objects := render(t, withUI, "--set-json=ui.oidc.groups="+groups)
		role := get[rbacv1.ClusterRole](t, objects, "ClusterRole/helmrun-ui")
		got := ""
		for _, rule := range role.Rules {
			if slices.Contains(rule.Resources, "groups") {
				got = fmt.Sprint(rule.ResourceNames)
			}
		}
		if got != want {
			t.Errorf("for the groups %s, it may impersonate %q, want %q", groups, got, want)
		}
	}
}

func TestThePageIsNotServedWithoutSignIn(t *testing.T) {
	for values, want := range map[string]string{
		"ui.oidc.issuer=":                                       "only with sign-in",
		"ui.url=http://helmrun.example.com":                     "/ui/url",
		"ui.oidc.groupsPrefix=,ui.oidc.groups={system:masters}": "one of Kubernetes' own groups",
	} {
		_, err := helm(t, toolbox.Helm4, "", "template", "helmrun", chart, withImage, withUI, "--set="+values)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}
