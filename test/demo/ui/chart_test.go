package main

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/test/sandbox"
)

// The pod is ready only once it has read its secret, and has reached the API server and the provider.
func TestTheChartsPodServesThePage(t *testing.T) {
	box := sandbox.Require(t)
	r := releasetest.Connect(t, releasetest.Cluster{Config: box.Config, Kubeconfig: box.Kubeconfig}).NewNamespace()
	var controller appsv1.Deployment
	key := client.ObjectKey{Namespace: names.Namespace, Name: "helmrun-controller"}
	r.Must(r.Client.Get(t.Context(), key, &controller))

	authority := testserver.NewAuthority(t)
	provider, err := mockoidc.NewServer(nil)
	r.Must(err)
	listener, err := net.Listen("tcp", box.Host+":0")
	r.Must(err)
	r.Must(provider.Start(tls.NewListener(listener, authority.Server(box.Host)), authority.Server(box.Host)))
	defer provider.Server.Close()
	certificate := filepath.Join(t.TempDir(), "ca.crt")
	r.Must(os.WriteFile(certificate, authority.ClientSecret()["ca.crt"], 0o600))

	chart := filepath.Join(testenv.Root(), "deploy", "helmrun")
	text, err := box.Command(t.Context(), "helm", "template", r.Namespace, chart,
		"-n", r.Namespace, "--show-only=templates/ui.yaml", "--show-only=templates/configmaps.yaml",
		"--set-file=caCertificates="+certificate, "--set="+strings.Join([]string{
			"controller.image=" + controller.Spec.Template.Spec.Containers[0].Image,
			"ui.enabled=true", "ui.url=https://helmrun.example.com", "ui.oidc.issuer=" + provider.Issuer(),
			"ui.oidc.clientID=helmrun", "ui.oidc.clientSecretName=oidc",
		}, ",")).Output()
	r.Must(err)
	objects, err := manifest.Objects(string(text))
	r.Must(err)
	r.Secret("oidc", map[string][]byte{"clientSecret": []byte("a secret")})
	r.Install(objects)
	testenv.Eventually(t, releasetest.Patience, func() error {
		deployment := r.Object("apps/v1/Deployment/helmrun-ui")
		if ready, _, _ := unstructured.NestedInt64(deployment.Object, "status", "readyReplicas"); ready != 1 {
			log, _ := box.Command(t.Context(), "kubectl", "logs", "-n", r.Namespace, "deploy/helmrun-ui").
				CombinedOutput()
			return fmt.Errorf("the pod is not ready: %s", log)
		}
		return nil
	})
}
