package window_test

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/window"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTheAPIServerRefusesWhatItCanTellIsWrong(t *testing.T) {
	cluster, err := kube.New(testenv.Shared(t).Config)
	if err != nil {
		t.Fatal(err)
	}
	const accepted = ""
	schedule := func(text string) string { return `type: Deny, duration: 1h, schedule: "` + text + `"` }
	const daily = `type: Allow, schedule: "@daily", `
	for spec, want := range map[string]string{
		schedule("0 16 * * 5"):                              accepted,
		schedule(" */15  9-17 1,15,31 jan-DEC Mon-Fri\\n"):  accepted,
		schedule("59 23 ? 12 0,6"):                          accepted,
		schedule("00 09 01 01 *"):                           accepted,
		schedule("5/10 0-23/2 * * *"):                       accepted,
		schedule("0 16 * *"):                                "five fields",
		schedule("0 0 16 * * 5"):                            "five fields",
		schedule("60 0 * * *"):                              "minute (0-59)",
		schedule("0 24 * * *"):                              "hour (0-23)",
		schedule("0 0 0 * *"):                               "day of month",
		schedule("0 0 * 13 *"):                              "month",
		schedule("0 0 * * 7"):                               "day of week (0-6",
		schedule("0 0 * * Friday"):                          "day of week",
		schedule("*/0 0 * * *"):                             "five fields",
		schedule("@every 1h"):                               "five fields",
		schedule("CRON_TZ=UTC 0 0 * * *"):                   "goes in timeZone",
		daily + "duration: 1h30m, timeZone: Etc/GMT+5":      accepted,
		daily + "duration: 1.5h, timeZone: UTC":             accepted,
		daily + "duration: 2d":                              "two days as 48h",
		daily + "duration: 0s":                              "at least 1s",
		daily + "duration: 9999999999h":                     "at least 1s",
		daily + "duration: 1h, timeZone: Berlin":            "IANA",
		daily + "duration: 1h, timeZone: Local":             "IANA",
		daily + "duration: 1h, timeZone: '+02:00'":          "IANA",
		daily + "reason: none":                              "go together",
		daily + "duration: 1h, until: 2027-01-01T00:00:00Z": "Make two windows",

		"type: Deny": accepted,
		"type: deny": "Unsupported value",
		"type: Deny, from: 2027-01-01T00:00:00+01:00, until: 2026-12-31T23:30:00Z": accepted,
		"type: Deny, from: 2027-01-02T00:00:00Z, until: 2027-01-01T00:00:00Z":      "later than from",
		"type: Deny, until: 2027-01-01":                                            "date-time",
		"type: Deny, until: 2027-01-01T08:00:00":                                   "date-time",
		"type: Deny, timeZone: UTC":                                                "is for a schedule",
		"type: Deny, except: [web, shop/web.v2]":                                   accepted,
		"type: Deny, except: ['shop/*']":                                           "spec.except[0]",
	} {
		w := &input(t, "2027-01-01 00:00:00", "default/w "+spec).Windows[0]
		switch err := cluster.Client.Create(t.Context(), w, client.DryRunAll); {
		case want != accepted && (err == nil || !strings.Contains(err.Error(), want)):
			t.Errorf("%s: got %v, want a refusal with %q", spec, err, want)
		case want == accepted && err != nil:
			t.Errorf("%s: %v", spec, err)
		case want == accepted && window.Fault(w, "home", time.Now()) != nil:
			t.Errorf("%s is accepted, but: %v", spec, window.Fault(w, "home", time.Now()))
		}
	}
}
