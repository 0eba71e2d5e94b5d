package console

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/term"

	"github.com/helmrun/helmrun/internal/run/step"
)

func play(c *Console) {
	waiting := step.Entry{
		Step:    "install",
		Level:   step.Progress,
		Topic:   "waiting",
		Message: "Deployment shop/web has 0 of 2 pods ready\nb\nc\nd",
	}
	c.Entry(step.Entry{Step: "render", Level: step.Text, Message: "~ ConfigMap a\n    + data.b: \x1b[2J\n"})
	c.Entry(waiting)
	c.Entry(waiting)
	c.Entry(step.Entry{Step: "install", Level: step.Info, Topic: "done", Message: "installed"})
	c.Close()
}

func TestAPipeGetsPlainLines(t *testing.T) {
	var out strings.Builder
	play(New(&out))
	want := `  render    ~ ConfigMap a
                + data.b: \x1b[2J
  install   waiting   Deployment shop/web has 0 of 2 pods ready
                      b
                      c
                      d
            done      installed
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestATerminalsProgressFitsTheScreenAndIsErased(t *testing.T) {
	var out strings.Builder
	play(&Console{out: &out, size: func() (int, int) { return 33, 6 }})
	progress := "  install   waiting   Deployment\n                       shop/web\n  and 6 more\n\r\x1b[3A\x1b[J"
	if want := progress + progress + "  install   done      installed\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got  %q\nwant %q at its end", out.String(), want)
	}
}

func TestColours(t *testing.T) {
	var out strings.Builder
	play(&Console{out: &out, color: true})
	for _, want := range []string{"\x1b[33m~ ConfigMap a\x1b[0m", "\x1b[32m    + data.b",
		"\x1b[32mdone\x1b[0m      installed"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q lacks %q", out.String(), want)
		}
	}
}

func TestNoColor(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || !term.IsTerminal(int(terminal.Fd())) {
		t.Skipf("this system gives no terminal that way: %v", err)
	}
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	for value, want := range map[string]bool{"": true, "1": false, "0": false} {
		if t.Setenv("NO_COLOR", value); New(terminal).Colors() != want {
			t.Errorf("with NO_COLOR=%s, a terminal has colours: %t", value, !want)
		}
	}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	New(&out).Table(Table{
		Header: []string{"NAME", "N", "WHY"},
		Rows:   [][]string{{"日本語", "", "one\ntwo"}, {"a", "12", ""}},
	})
	const want = "NAME    N   WHY\n日本語  -   one\n            two\na       12\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
