package envfile

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestShellAndReadAgree(t *testing.T) {
	for _, value := range []string{"10.244.0.1:5000", "", "/my files/bin", "it's $HOME `id` \"x\" \\", "'", "~/bin"} {
		path := filepath.Join(t.TempDir(), "env")
		if err := (Vars{"VALUE": value}).Write(path); err != nil {
			t.Fatal(err)
		}
		if vars, err := Read(path); err != nil || vars["VALUE"] != value {
			t.Errorf("Read gave %q, %v; want %q", vars["VALUE"], err, value)
		}
		out, err := exec.Command("sh", "-c", `. "$0" && printenv VALUE`, path).Output()
		if err != nil || string(out) != value+"\n" {
			t.Errorf("sh gave %q, %v; want %q", out, err, value)
		}
	}
}
