package action

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// A webhook that the release itself brings is no part of the cluster's service: the chart may well have broken it.
// So it gets the action's time-out to come up, as any of the release's objects does, and after that it is a failure.

const webhookRetryInterval = 2 * time.Second

type webhookWait struct {
	// deadline is set when the first write begins to wait.
	deadline time.Time
	begin    sync.Once
	// putOff has writes fail at once, and missed says that one has.
	putOff bool
	missed atomic.Bool
}

// ownsWebhook says whether the release configures a webhook, or has its Service: an operator may register its own.
// The server behind one of the release's APIServices counts as such a webhook.
func (c *kubeClient) ownsWebhook(webhook apply.Webhook) bool {
	if webhook == theCluster {
		return false
	}
	objects := slices.Concat(c.next.objects, c.next.hooks, c.next.crds, c.footprint.objects, c.footprint.hooks)
	if tested := c.store.newestRead(); c.how.labels.Action == decide.Test && tested != nil {
		// One that can't be read has no webhooks that we know of.
		held, _ := c.release.contentsOf(tested, storedCRDs(tested))
		objects = slices.Concat(held.objects, held.hooks, held.crds)
	}
	return slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool {
		isService := object.GetAPIVersion() == "v1" && object.GetKind() == "Service"
		return isService && client.ObjectKeyFromObject(object) == webhook.Service ||
			slices.Contains(webhooksOf(object), webhook.Name)
	})
}

func webhooksOf(object *unstructured.Unstructured) []string {
	var names []string
	for kind := range kube.Definitions(object) {
		names = append(names, kind.String())
	}
	switch id := kube.IDOf(object); id.Group {
	case "apiregistration.k8s.io":
		names = append(names, id.Name)
	case admissionv1.GroupName:
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			fields, _ := webhook.(map[string]any)
			if name, ok := fields["name"].(string); ok {
				names = append(names, name)
			}
		}
	}
	return names
}

// untilOwnWebhooksAnswer repeats a write for as long as a webhook of the release may still be starting.
// All the writes of an action share one time-out.
func (c *kubeClient) untilOwnWebhooksAnswer(write func() (apply.Result, error)) (apply.Result, error) {
	result, err := write()
	waitsFor := func() string {
		if webhook := apply.DownWebhook(err); !c.release.unmanaged && c.ownsWebhook(webhook) {
			return webhook.Name
		}
		return ""
	}
	name := waitsFor()
	if name == "" {
		return result, err
	}
	if c.webhookWait.putOff {
		c.webhookWait.missed.Store(true)
		return result, err
	}
	c.webhookWait.begin.Do(func() {
		c.webhookWait.deadline = time.Now().Add(c.how.timeout)
		c.release.Log.Progressf("the release's own webhook %s does not answer yet", name)
	})
	ended := c.release.preemptibly(c.ctx, func(ctx context.Context) error {
		for waitsFor() != "" && (c.how.timeout <= 0 || time.Now().Before(c.webhookWait.deadline)) {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(webhookRetryInterval):
			}
			result, err = write()
		}
		return nil
	})
	if ended != nil {
		c.interrupt(ended)
		return result, fmt.Errorf("waiting for the release's own webhook %s: %w", name, ended)
	}
	return result, err
}

// restoreAll writes all that it can before it waits for a webhook, since one of the later objects may be what mends it.
func (c *kubeClient) restoreAll(objects []apply.Object) ([]*unstructured.Unstructured, error) {
	c.webhookWait.putOff = true
	created, err := c.writeAll(objects)
	c.webhookWait.putOff = false
	if !c.webhookWait.missed.Load() {
		return created, err
	}
	more, err := c.writeAll(objects)
	return append(created, more...), err
}

// noteRefusedPods notes an outage if a wait has failed for no other cause than that webhooks did not answer the
// controllers which create the release's pods.
func (c *kubeClient) noteRefusedPods(unready []health.State) {
	for _, webhook := range webhooksKeepingOut(unready) {
		c.outages.note(webhook)
	}
}

// webhooksKeepingOut returns nil unless each of the objects lacks its pods because a webhook does not answer.
func webhooksKeepingOut(unready []health.State) []apply.Webhook {
	var webhooks []apply.Webhook
	for _, state := range unready {
		webhook := apply.UnansweredWebhook(state.PodsRefused)
		if webhook.Name == "" {
			return nil
		}
		webhooks = append(webhooks, webhook)
	}
	return webhooks
}
