package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

const maxAnswer = 4096

// sandboxStage is the real thing: PipelineRuns, and a pod that answers.
func sandboxStage(ctx context.Context, t *terminal, o options) (*stage, error) {
	box, err := sandbox.Load(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := kube.New(box.Config)
	if err != nil {
		return nil, err
	}
	t.env = []string{"KUBECONFIG=" + box.Kubeconfig}
	t.Heading("\nhelmrun, on a real one-node cluster with Tekton")
	s := &stage{
		terminal: t,
		space:    &rig.Space{Cluster: cluster, Name: o.namespace},
		registry: box.Registry,
		file:     exampleFile,
		close:    func() {},
	}
	s.follow = func(ctx context.Context) error { return t.run(ctx, helmrun, "logs", name, "-f", "-n", o.namespace) }
	s.answer = s.callApp
	s.farewell = func(context.Context) {
		t.scene("Look around")
		t.Printf("\n  . .sandbox/env\n  kubectl get helmreleases,pods -n %[1]s\n  kubectl get pipelineruns -n %[2]s\n"+
			"  kubectl edit helmrelease %[3]s -n %[1]s && %[4]s logs %[3]s -f -n %[1]s\n\n"+
			"To see it in a browser: %[4]s ui\nTo take it all down: make sandbox-down",
			o.namespace, names.Namespace, name, helmrun)
	}
	return s, nil
}

// callApp asks more than once, since kube-proxy learns of a new pod a moment after it is ready.
func (s *stage) callApp(ctx context.Context, greeting string) error {
	var service corev1.Service
	if err := s.space.Client.Get(ctx, client.ObjectKey{Namespace: s.space.Name, Name: name}, &service); err != nil {
		return fmt.Errorf("finding the app's port: %w", err)
	}
	address := fmt.Sprintf("http://%s:%d", sandbox.NodeAddress, service.Spec.Ports[0].NodePort)
	var answer string
	var last error
	err := wait.PollUntilContextTimeout(
		ctx,
		200*time.Millisecond,
		time.Minute,
		true,
		func(ctx context.Context) (bool, error) {
			if answer, last = get(ctx, address); last == nil && answer != greeting {
				last = fmt.Errorf("it answers %q", answer)
			}
			return last == nil, nil
		},
	)
	if err != nil {
		return fmt.Errorf("the app at %s should answer %q, but: %w", address, greeting, last)
	}
	s.Printf("\nThe app at %s answers:", address)
	s.Heading("  %s", answer)
	return nil
}

func get(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	// No proxy, and no connection that could stay with an old pod.
	direct := http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := direct.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return string(body), err
}
