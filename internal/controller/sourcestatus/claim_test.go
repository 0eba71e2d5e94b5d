package sourcestatus

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestClaim(t *testing.T) {
	for name, test := range map[string]struct {
		evidence
		static, hasStatus bool
		seenFor, wait     time.Duration
		ours              bool
	}{
		"new":                         {wait: headStart},
		"after the head start":        {seenFor: headStart, ours: true},
		"after a restart":             {hasStatus: true, ours: true},
		"with the finalizer":          {evidence: evidence{finalizer: true}, hasStatus: true, seenFor: time.Hour},
		"watched by a Deployment":     {evidence: evidence{deployed: true, inScope: true}, hasStatus: true},
		"outside a Deployment's view": {evidence: evidence{deployed: true}, seenFor: headStart, ours: true},
		"beside served ones": {
			evidence: evidence{neighbours: true}, seenFor: headStart, wait: recheckInterval,
		},
		"passed over": {evidence: evidence{neighbours: true}, seenFor: longHeadStart, ours: true},
		"static, beside served ones": {
			evidence: evidence{neighbours: true}, static: true, seenFor: time.Hour, wait: recheckInterval,
		},
	} {
		s := &sourceObject{}
		if test.static {
			s.Spec.Type = "oci"
		}
		if test.hasStatus {
			s.Status.ObservedGeneration = 1
		}
		if ours, wait := test.claim(s, test.seenFor); ours != test.ours || wait != test.wait {
			t.Errorf("%s: got %t after %s, want %t after %s", name, ours, wait, test.ours, test.wait)
		}
	}
}

func TestWhatADeploymentWatches(t *testing.T) {
	s := &sourceObject{}
	s.Namespace, s.Labels = "shop", map[string]string{"shard": "a"}
	for args, want := range map[string]bool{
		"--watch-all-namespaces --log-level=info":                 true,
		"--enable-leader-election --watch-all-namespaces=false":   false,
		"--storage-path /data --watch-label-selector shard=a":     true,
		"--enable-leader-election --watch-label-selector=!shard":  false,
		"--watch-label-selector=$(SHARD)":                         true,
		"--watch-label-selector=!shard --watch-all-namespaces=$X": true,
	} {
		deployment := &appsv1.Deployment{}
		deployment.Namespace = fluxNamespace
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Args: strings.Fields(args)}}
		if got := watches(deployment, s); got != want {
			t.Errorf("%s: got %t, want %t", args, got, want)
		}
	}
}

func TestThePauseAfterAnotherWriterDoubles(t *testing.T) {
	state, s := &sourceState{}, &sourceObject{}
	for _, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		state.written = &sourceStatus{ObservedGeneration: 1}
		if state.awaitTurn(s); state.pause != want {
			t.Errorf("got %s, want %s", state.pause, want)
		}
	}
}
