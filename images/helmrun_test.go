package images

import (
	"crypto/x509"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// smallCheckout has helmrun's layout, with programs that link in a moment.
func smallCheckout(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	write(t, filepath.Join(root, "go.mod"), "module example.com/small\n")
	for _, dir := range []string{"steps/fetch", "steps/status", "cmd/helmrun-controller"} {
		// With cgo, os/user would make the binary dynamic.
		write(t, filepath.Join(root, dir, "main.go"), `package main; import "os/user"; func main() { user.Current() }`)
	}
	return root
}

func TestTwoBuildsGiveOneDigest(t *testing.T) {
	build := func() [2]string {
		builder, root := Builder{Cache: t.TempDir()}, smallCheckout(t)
		return [2]string{
			must(must(builder.Steps(t.Context(), root)).Digest()).String(),
			must(must(builder.Controller(t.Context(), root)).Digest()).String(),
		}
	}
	if first, second := build(), build(); first != second {
		t.Errorf("two checkouts with empty caches gave %v and %v", first, second)
	}
}

func TestStepsImage(t *testing.T) {
	image := must(Builder{Cache: t.TempDir()}.Steps(t.Context(), smallCheckout(t)))
	if got := len(must(image.Layers())); got != 3 {
		t.Errorf("%d layers, want the base and one for each of two steps", got)
	}
	files := filesOf(image)
	for _, path := range []string{"/usr/local/bin/fetch", "/usr/local/bin/status"} {
		binary := must(elf.NewFile(strings.NewReader(files[path].Content)))
		if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("%s is not static", path)
		}
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(files["/etc/ssl/certs/ca-certificates.crt"].Content)) {
		t.Error("no CA certificates")
	}
	if env := must(image.ConfigFile()).Config.Env; !slices.Contains(env, "HOME=/tmp") || files["/tmp"].Mode != 0o1777 {
		t.Errorf("an arbitrary UID has no home it can write: %v", env)
	}
}

func TestLinkLeavesAnUnchangedBinary(t *testing.T) {
	builder, root := Builder{Cache: t.TempDir()}, smallCheckout(t)
	link := func() os.FileInfo { return must(os.Stat(must(builder.Link(t.Context(), root, "./steps/fetch"))[0])) }
	if first, second := link(), link(); !os.SameFile(first, second) {
		t.Error("the binary was linked again")
	}
}

func TestPublishRefusesWhatIsNotARegistry(t *testing.T) {
	for _, registry := range []string{"", "team", "https://registry.invalid", "registry.invalid/Team"} {
		// The folder is no checkout, so nothing could be built and pushed.
		_, err := Builder{Cache: t.TempDir()}.Publish(t.Context(), t.TempDir(), registry)
		if err == nil || !strings.Contains(err.Error(), "is not HOST[:PORT][/PREFIX]") {
			t.Errorf("%q: got %v", registry, err)
		}
	}
}
