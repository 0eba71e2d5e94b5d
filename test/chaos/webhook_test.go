package chaos

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const (
	// webhookTimeout is in seconds. It is long enough that a busy machine causes no outage of its own.
	webhookTimeout = 10
	// longestLull is how long an outage waits for the run to write something that the webhook admits.
	longestLull = 3 * time.Second
)

var webhookOutages = []struct {
	manner string
	answer releasetest.WebhookAnswer
}{
	{"webhook hangs up", releasetest.HangsUp},
	{"webhook times out", releasetest.TimesOut},
	{"webhook answers 502", releasetest.Answers502},
}

// webhookLanes each have a real webhook before their objects, hooks and records.
func webhookLanes(t *testing.T) opener {
	server := testenv.Shared(t)
	return func(t *testing.T, _ int) (*releasetest.Rig, killer) {
		r := releasetest.New(t, releasetest.Cluster{Config: server.Config})
		k := newLocalKiller(r, server.Config)
		webhook := r.NewWebhook(webhookTimeout).Register()
		k.choose = func(random *rand.Rand) dealer { return chooseWebhookOutage(webhook, random) }
		return r, k
	}
}

func chooseWebhookOutage(webhook *releasetest.Webhook, random *rand.Rand) dealer {
	outage := webhookOutages[random.IntN(len(webhookOutages))]
	// From one request to several runs.
	lengths := []time.Duration{0, 0, time.Second, 4 * time.Second}
	length := lengths[random.IntN(len(lengths))]
	return func(t *trap) *blow {
		before := webhook.Failures()
		webhook.Fail(releasetest.WebhookFault{Answer: outage.answer})
		defer webhook.Recover()
		t.resume <- nil
		for began := time.Now(); webhook.Failures() == before; time.Sleep(time.Millisecond) {
			if time.Since(began) > longestLull {
				return nil
			}
		}
		time.Sleep(length)
		return &blow{manner: outage.manner, outage: true}
	}
}
