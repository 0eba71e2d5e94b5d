package describe

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/testing/testcloud"
)

func TestAVisitorIsNotLentTheServersCloudIdentity(t *testing.T) {
	clouds := testcloud.New(t)
	cluster := managed.Cluster{Provider: "aws", Name: clouds.Cluster("aws", testcloud.Pod, http.NotFoundHandler()).Name}

	visitor := &kube.Cluster{Config: &rest.Config{Impersonate: rest.ImpersonationConfig{UserName: "visitor"}}}
	_, err := login(visitor)(t.Context(), cluster)
	if err == nil || !strings.Contains(err.Error(), "serviceAccountName") || clouds.Requests("") > 0 {
		t.Errorf("a visitor got %v, after %d requests", err, clouds.Requests(""))
	}
	if access, err := login(&kube.Cluster{Config: &rest.Config{}})(t.Context(), cluster); access.Token == "" {
		t.Errorf("the process's own user got no token: %v", err)
	}
}
