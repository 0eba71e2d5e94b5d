package window_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/window"
)

const (
	open = "open"
	// 2027-01-01 is a Friday. Berlin's clocks go from 02:00 to 03:00 on 2027-03-28, at 01:00 UTC,
	// and from 03:00 back to 02:00 on 2027-10-31, at 01:00 UTC.
	weekend = `shop/weekend type: Deny, schedule: "0 16 * * 5", duration: 64h, timeZone: Europe/Berlin`
	office  = `shop/office type: Allow, schedule: "0 9 * * MON-FRI", duration: 8h, timeZone: Europe/Berlin`
	backup  = `shop/backup type: Deny, schedule: "30 2 * * *", duration: 20m, timeZone: Europe/Berlin`
)

// input takes each window as "namespace/name fields of its spec". The release is shop/web.
func input(tb testing.TB, now string, windows ...string) window.Input {
	tb.Helper()
	in := window.Input{
		Home:            "home",
		Release:         &metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: map[string]string{"app": "web"}},
		NamespaceLabels: map[string]string{"stage": "prod"},
	}
	var err error
	if in.Now, err = time.Parse("2006-01-02 15:04:05", now); err != nil {
		tb.Fatal(err)
	}
	for _, text := range windows {
		key, spec, _ := strings.Cut(text, " ")
		var w v1alpha1.DeployWindow
		w.Namespace, w.Name, _ = strings.Cut(key, "/")
		if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &w.Spec); err != nil {
			tb.Fatal(err)
		}
		in.Windows = append(in.Windows, w)
	}
	return in
}

func verdict(closure *window.Closure) string {
	switch {
	case closure == nil:
		return open
	case closure.Fault != nil:
		return closure.Window.Name + " is faulty"
	case closure.Opens.IsZero():
		return closure.Window.Name + " for good"
	}
	return fmt.Sprint(closure.Window.Name, " until ", closure.Opens.UTC().Format("2006-01-02 15:04"))
}

func TestEvaluate(t *testing.T) {
	// want is the verdict at each time, in UTC.
	type want = map[string]string
	const someTime = "2027-01-06 12:00:00"
	for name, c := range map[string]struct {
		windows []string
		want    want
	}{
		"no window": {nil, want{someTime: open}},
		"a Deny window includes its beginning and not its end": {[]string{weekend}, want{
			"2027-01-01 14:59:59": open,
			"2027-01-01 15:00:00": "weekend until 2027-01-04 07:00",
			"2027-01-04 06:59:59": "weekend until 2027-01-04 07:00",
			"2027-01-04 07:00:00": open,
		}},
		"so does an Allow window": {[]string{office}, want{
			"2027-01-01 07:59:59": "office until 2027-01-01 08:00",
			"2027-01-01 08:00:00": open,
			"2027-01-01 15:59:59": open,
			"2027-01-01 16:00:00": "office until 2027-01-04 08:00",
		}},
		"a restart while closed needs no memory of the beginning": {[]string{weekend}, want{
			"2027-01-03 11:11:11": "weekend until 2027-01-04 07:00",
		}},
		"across midnight, and the year's end": {
			[]string{`shop/night type: Deny, schedule: "0 22 * * *", duration: 4h`}, want{
				"2026-12-31 23:59:59": "night until 2027-01-01 02:00",
				"2027-01-01 00:00:00": "night until 2027-01-01 02:00",
				"2027-01-01 02:00:00": open,
			}},
		"whole days join at midnight in their own time zone": {
			[]string{`shop/days type: Deny, schedule: "0 0 * * SAT,SUN", duration: 24h, timeZone: Asia/Tokyo`}, want{
				"2027-01-01 14:59:59": open,
				"2027-01-01 15:00:00": "days until 2027-01-03 15:00",
				"2027-01-02 15:00:00": "days until 2027-01-03 15:00",
			}},
		"a schedule follows the clocks forward": {[]string{office}, want{
			"2027-03-26 07:30:00": "office until 2027-03-26 08:00",
			"2027-03-26 16:00:00": "office until 2027-03-29 07:00",
		}},
		"and back": {[]string{office}, want{
			"2027-10-29 07:30:00": open,
			"2027-10-29 15:00:00": "office until 2027-11-01 08:00",
		}},
		"a duration is time that passes, whatever the clocks do": {[]string{weekend}, want{
			"2027-03-28 12:00:00": "weekend until 2027-03-29 07:00",
			"2027-10-31 12:00:00": "weekend until 2027-11-01 06:00",
		}},
		"a time that is skipped begins when the clocks jump": {[]string{backup}, want{
			"2027-03-28 00:59:59": open,
			"2027-03-28 01:00:00": "backup until 2027-03-28 01:20",
			"2027-03-28 01:30:00": open,
			"2027-03-29 00:30:00": "backup until 2027-03-29 00:50",
		}},
		"a time that comes twice begins twice": {[]string{backup}, want{
			"2027-10-31 00:30:00": "backup until 2027-10-31 00:50",
			"2027-10-31 01:00:00": open,
			"2027-10-31 01:30:00": "backup until 2027-10-31 01:50",
			"2027-10-31 02:30:00": open,
		}},
		"a midnight that is skipped": {
			[]string{`shop/sunday type: Allow, schedule: "@weekly", duration: 1h, timeZone: America/Santiago`}, want{
				"2027-09-04 12:00:00": "sunday until 2027-09-05 04:00",
			}},
		"clocks that jump by half an hour": {
			[]string{`shop/isle type: Allow, schedule: "0 9 * * *", duration: 1h, timeZone: Australia/Lord_Howe`}, want{
				"2027-10-02 12:00:00": "isle until 2027-10-02 22:00",
			}},
		"the last day of a leap year": {[]string{office}, want{
			"2028-12-31 12:00:00": "office until 2029-01-01 08:00",
			"2040-12-31 17:00:00": "office until 2041-01-01 08:00",
		}},
		"a leap day": {
			[]string{`shop/leap type: Allow, schedule: "0 0 29 2 *", duration: 1h, timeZone: Europe/Berlin`}, want{
				"2028-03-01 00:00:00": "leap until 2032-02-28 23:00",
			}},
		"dated": {
			[]string{`shop/sale type: Deny, from: "2027-02-01T00:00:00+01:00", until: "2027-02-03t00:00:00z"`}, want{
				"2027-01-31 22:59:59": open,
				"2027-01-31 23:00:00": "sale until 2027-02-03 00:00",
				"2027-02-03 00:00:00": open,
			}},
		"dated, with no end": {[]string{`shop/on type: Deny, from: "2027-02-01T00:00:00Z"`}, want{
			someTime: open, "2031-01-01 00:00:00": "on for good",
		}},
		"an Allow window that has passed": {[]string{`shop/once type: Allow, until: "2027-02-01T00:00:00Z"`}, want{
			someTime: open, "2027-02-01 00:00:00": "once for good",
		}},
		"Deny wins": {[]string{office, weekend}, want{
			"2027-01-01 14:30:00": open,
			"2027-01-01 15:30:00": "weekend until 2027-01-04 08:00",
		}},
		"one Allow window is enough, and the one that begins first is named": {
			[]string{office, `shop/late type: Allow, schedule: "0 22 * * *", duration: 1h`}, want{
				"2027-01-06 17:00:00": "late until 2027-01-06 22:00",
				"2027-01-06 22:30:00": open,
				"2027-01-06 23:00:00": "office until 2027-01-07 08:00",
			}},
		"Deny windows that overlap open together": {
			[]string{weekend, `home/sale type: Deny, from: "2027-01-03T00:00:00Z", until: "2027-01-09T00:00:00Z"`},
			want{
				"2027-01-02 00:00:00": "weekend until 2027-01-11 07:00",
				"2027-01-03 00:00:00": "sale until 2027-01-11 07:00",
			}},
		"a window that overlaps itself": {
			[]string{`shop/each type: Deny, schedule: "* * * * 6,0", duration: 2m`}, want{
				"2027-01-02 00:00:30": "each until 2027-01-04 00:01",
			}},
		"one that never lets up": {
			[]string{`shop/all type: Deny, schedule: "@daily", duration: 25h`}, want{someTime: "all for good"},
		},
		"a selector that matches": {
			[]string{`shop/a type: Deny, selector: {matchLabels: {app: web}}`}, want{someTime: "a for good"},
		},
		"windows that don't select the release": {[]string{
			`shop/a type: Deny, selector: {matchLabels: {app: db}}`,
			`shop/b type: Allow, until: "2020-01-01T00:00:00Z", selector: {matchLabels: {app: db}}`,
			`other/c type: Deny`,
			`other/d type: Deny, namespaceSelector: {}`,
			`home/e type: Deny, namespaceSelector: {matchLabels: {stage: test}}`,
			`shop/f type: Deny, schedule: nonsense, selector: {matchLabels: {app: db}}`,
		}, want{someTime: open}},
		"helmrun's namespace reaches all": {[]string{`home/a type: Deny`}, want{someTime: "a for good"}},
		"or those that it selects": {
			[]string{`home/a type: Deny, namespaceSelector: {matchLabels: {stage: prod}}`},
			want{someTime: "a for good"},
		},
		"exceptions": {[]string{
			`home/a type: Deny, except: [shop/web]`,
			`shop/b type: Deny, except: [web]`,
			`shop/c type: Allow, until: "2020-01-01T00:00:00Z", except: [shop/web]`,
			`shop/d type: Deny, schedule: nonsense, except: [web]`,
		}, want{someTime: open}},
		"an exception lifts only its own window": {
			[]string{`shop/a type: Allow, except: [web]`, `home/b type: Deny, except: [web, other/web]`},
			want{someTime: "b for good"},
		},
	} {
		for now, want := range c.want {
			in := input(t, now, c.windows...)
			for range 2 {
				if got := verdict(window.Evaluate(in)); got != want {
					t.Errorf("%s: at %s got %q, want %q", name, now, got, want)
				}
				slices.Reverse(in.Windows)
			}
		}
	}
}

func TestAWindowThatCannotBeUnderstoodIsClosed(t *testing.T) {
	for spec, want := range map[string]string{
		`schedule: "0 25 * * *", duration: 1h`:                        "spec.schedule",
		`schedule: "0 0 * * 5-1", duration: 1h`:                       "spec.schedule",
		`schedule: "0 0 30 2 *", duration: 1h`:                        "no date that exists",
		`schedule: "TZ=UTC", duration: 1h`:                            "no time zone",
		`schedule: "@every 1h", duration: 1m`:                         "five fields",
		`schedule: "@daily"`:                                          "spec.duration",
		`schedule: "@daily", duration: 2d`:                            "spec.duration",
		`schedule: "@daily", duration: -1h`:                           "spec.duration",
		`schedule: "@daily", duration: 1h, timeZone: Berlin`:          "spec.timeZone",
		`schedule: "@daily", duration: 1h, timeZone: Local`:           "spec.timeZone",
		`schedule: "@daily", until: "2020-01-01T00:00:00Z"`:           "both",
		`until: "2020-01-01"`:                                         "spec.until",
		`from: "2021-01-01T00:00:00Z", until: "2020-01-01T00:00:00Z"`: "not later",
		`selector: {matchExpressions: [{key: app, operator: Is}]}`:    "spec.selector",
		`namespaceSelector: {matchLabels: {stage: test}}`:             "only for a window in helmrun's namespace",
	} {
		for _, windowType := range []string{"Allow", "Deny"} {
			in := input(t, "2027-01-06 12:00:00", "shop/always type: Allow", "shop/bad type: "+windowType+", "+spec)
			closure := window.Evaluate(in)
			if verdict(closure) != "bad is faulty" || !strings.Contains(closure.Message(), want) {
				t.Errorf("%s, %s: got %+v, want a fault with %q", windowType, spec, closure, want)
			}
		}
	}
}

// The controller sleeps until Recheck, and tells people of Opens. Neither may pass over a time that is open.
func TestNoOpeningIsSleptThrough(t *testing.T) {
	const step = 10 * time.Minute
	for _, first := range []string{"2027-03-25 00:00:00", "2027-10-28 00:00:00"} {
		in := input(t, first, weekend, backup, office,
			`shop/night type: Allow, schedule: "0 1 * * *", duration: 3h, timeZone: Europe/Berlin`)
		var nextOpen time.Time
		begin := in.Now
		for in.Now = begin.Add(6*24*time.Hour + 12*time.Hour); in.Now.After(begin); in.Now = in.Now.Add(-step) {
			switch closure := window.Evaluate(in); {
			case closure == nil:
				nextOpen = in.Now
			case !closure.Opens.Equal(nextOpen), !closure.Recheck.After(in.Now), closure.Recheck.After(nextOpen):
				t.Fatalf("at %s the next opening is at %s, but got %+v", in.Now, nextOpen, closure)
			}
		}
	}
}

func TestMessages(t *testing.T) {
	const except = ". To deploy regardless, add shop/web to the window's except list"
	for given, want := range map[string]string{
		weekend + `, reason: "No deploys\nover the weekend.\n"`: "DeployWindow shop/weekend denies changes now: " +
			"No deploys over the weekend. The next opening is at 2027-01-04T07:00:00Z" + except,
		office: "DeployWindow shop/office allows changes only at other times. " +
			"The next opening is at 2027-01-04T08:00:00Z" + except,
		"shop/freeze type: Deny": "DeployWindow shop/freeze denies changes now. No opening is scheduled" + except,
		"shop/typo type: deny": "DeployWindow shop/typo counts as closed, as it can't be understood: " +
			`spec.type is "deny", but must be Allow or Deny. Correct or delete it`,
	} {
		if got := window.Evaluate(input(t, "2027-01-02 12:00:00", given)).Message(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func BenchmarkEvaluate(b *testing.B) {
	for name, windows := range map[string][]string{
		"usual":      {weekend, office, backup},
		"never-open": {`shop/all type: Deny, schedule: "@daily", duration: 25h, timeZone: Europe/Berlin`},
	} {
		in := input(b, "2027-01-02 12:00:00", windows...)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				window.Evaluate(in)
			}
		})
	}
}
