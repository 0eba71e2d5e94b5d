package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-containerregistry/pkg/registry"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/internal/rig"
)

// bareStage is an API server and a registry on loopback, with the controller in this process.
// why says why it runs no pods.
func bareStage(ctx context.Context, t *terminal, o options, why string) (_ *stage, err error) {
	t.Heading("\nhelmrun, on a bare API server")
	t.Printf("No pods, since %s.\nSo the same steps run inside the controller (engine local), "+
		"and the app's pod never starts:\n"+
		"the example is applied with waiting turned off.",
		why)
	server, err := testenv.Start(ctx, testenv.Options{CRDs: true})
	if err != nil {
		return nil, err
	}
	charts := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	stopServers := func() {
		charts.Close()
		server.Stop()
	}
	defer func() {
		if err != nil {
			stopServers()
		}
	}()
	cluster, err := kube.New(server.Config)
	if err != nil {
		return nil, err
	}
	// This folder goes with the server.
	scratch := filepath.Dir(server.Kubeconfig)
	t.env = []string{"KUBECONFIG=" + server.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(scratch, "cache")}
	s := &stage{
		terminal: t, space: &rig.Space{Cluster: cluster, Name: o.namespace},
		registry: charts.Listener.Addr().String(), file: filepath.Join(scratch, filepath.Base(exampleFile)),
	}
	if err := s.adaptExample(); err != nil {
		return nil, fmt.Errorf("adapting %s: %w", exampleFile, err)
	}
	c, err := startController(ctx, cluster)
	if err != nil {
		return nil, err
	}
	s.follow = func(ctx context.Context) error { return c.follow(ctx, t.Console, s.awaitReady) }
	s.answer = s.showPage
	s.farewell = func(ctx context.Context) { s.leave(ctx, server.Kubeconfig, o.keep) }
	s.close = func() {
		c.stop()
		stopServers()
	}
	return s, nil
}

// adaptExample writes the example with this stage's registry, and with no wait for a pod that will never start.
func (s *stage) adaptExample() error {
	text, err := os.ReadFile(filepath.Join(s.dir, exampleFile))
	if err != nil {
		return err
	}
	documents, err := manifest.Documents(string(text))
	var out bytes.Buffer
	for _, document := range documents {
		if document.Content["kind"] == helmv2.HelmReleaseKind {
			err = errors.Join(err,
				unstructured.SetNestedField(document.Content, true, "spec", "install", "disableWait"),
				unstructured.SetNestedField(document.Content, true, "spec", "upgrade", "disableWait"))
		} else {
			err = errors.Join(
				err,
				unstructured.SetNestedField(document.Content, "oci://"+s.registry+repository, "spec", "url"),
			)
		}
		err = errors.Join(err, document.Append(&out))
	}
	if err != nil {
		return err
	}
	return os.WriteFile(s.file, out.Bytes(), 0o600)
}

func (s *stage) showPage(ctx context.Context, greeting string) error {
	var page corev1.ConfigMap
	if err := s.space.Client.Get(ctx, client.ObjectKey{Namespace: s.space.Name, Name: name}, &page); err != nil {
		return fmt.Errorf("reading the app's page: %w", err)
	}
	text := page.Data["index.html"]
	if text != greeting {
		return fmt.Errorf("ConfigMap %s/%s should hold %q, but holds %q", s.space.Name, name, greeting, text)
	}
	s.Printf("\nNo app runs here to ask. The page that it would serve, in ConfigMap %s/%s:", s.space.Name, name)
	s.Heading("  %s", text)
	return nil
}

func (s *stage) leave(ctx context.Context, kubeconfig string, keep bool) {
	s.scene("Look around")
	if !keep {
		s.Printf("\nThe API server ends with this demo, so there is nothing to take down.\n"+
			"To keep it and look around: make demo BARE=1 KEEP=1\nTo see Tekton and the running app: make demo, "+
			"as root on Linux\nTo see a cluster's releases in a browser: %s ui", helmrun)
		return
	}
	s.Printf("\nIn another terminal:\n  export KUBECONFIG=%[1]s\n  %[2]s status %[3]s -n %[4]s\n  %[5]s get "+
		"helmreleases,deployments -n %[4]s\n\n"+
		"To see it in a browser: %[2]s ui\nTo take it all down, press Ctrl-C here.",
		kubeconfig, helmrun, name, s.space.Name, s.programs[kubectl])
	<-ctx.Done()
}
