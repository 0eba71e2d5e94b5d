package step

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

func TestExitCodes(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	const unused = "{clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}], " +
		"contexts: [{name: a, context: {cluster: a}}], current-context: a}"
	if err := os.WriteFile(kubeconfig, []byte("#\n"+unused), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	failing := func(_ context.Context, s *Step) error {
		s.Redact("hunter2-canary")
		return errors.New("the password hunter2-canary is wrong")
	}
	for name, test := range map[string]struct {
		run      Func
		args     []string
		env      string
		code     int
		output   string
		recorded bool
	}{
		"help":               {failing, []string{"--help"}, "", 0, "--defer-failure", false},
		"an unknown flag":    {failing, []string{"--nope"}, "", 2, "unknown flag: --nope", false},
		"an argument":        {failing, []string{"stray"}, "", 2, `unexpected argument "stray"`, false},
		"a bad format":       {failing, nil, "xml", 2, "text or json", false},
		"a failure":          {failing, nil, "", 1, "error     the password *** is wrong", true},
		"a deferred one":     {failing, []string{"--defer-failure=true"}, "", 0, "is wrong", true},
		"JSON by variable":   {failing, []string{"--log-format="}, "json", 1, `"level":"error"`, true},
		"a flag comes first": {failing, []string{"--log-format=text"}, "json", 1, "error     the", true},
		"a panic": {func(context.Context, *Step) error { panic("oh") }, nil, "", 1, "internal error: oh",
			true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HELMRUN_LOG_FORMAT", test.env)
			dir, output := t.TempDir(), &bytes.Buffer{}
			code := Command{
				Name: "test",
				Run:  test.run,
			}.run(t.Context(), append(test.args, "--work-dir", dir), output, output)
			if code != test.code || !strings.Contains(output.String(), test.output) {
				t.Errorf("exit code %d, and output:\n%s", code, output)
			}
			work, err := workdir.Open(dir)
			if err != nil {
				t.Fatal(err)
			}
			state, err := work.State()
			report, _ := json.Marshal(state.Report)
			if err != nil || (state.Report.Failure != nil) != test.recorded ||
				strings.Contains(string(report)+output.String(), "canary") {
				t.Errorf("the work folder holds %s (%v)", report, err)
			}
		})
	}
}
