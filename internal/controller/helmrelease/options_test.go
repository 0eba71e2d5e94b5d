package helmrelease

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestAChosenMaxRunsIsTheOnlyLimit(t *testing.T) {
	for args, want := range map[string]int{
		"":                                20,
		"--max-runs=50":                   50,
		"--max-runs=7":                    7,
		"--max-busy-runs=30":              30,
		"--max-runs=7 --max-busy-runs=30": 7,
	} {
		var o Options
		fs := pflag.NewFlagSet("", pflag.ContinueOnError)
		o.AddFlags(fs)
		if err := fs.Parse(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		if got := o.busyLimit(); got != want {
			t.Errorf("with %q, %d runs may be at work, want %d", args, got, want)
		}
	}
}
