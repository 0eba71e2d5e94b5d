package packaging

import (
	"debug/buildinfo"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const testVersion = "1.2.3-rc.1"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(file), 0o750))
	check(t, os.WriteFile(file, []byte(text), 0o600))
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env = dir, []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// The Makefile builds with the very version of Go that go.mod names.
var goLine = "go " + strings.TrimPrefix(runtime.Version(), "go") + "\n"

// smallRelease is for a checkout with the real chart, catalog and version, and programs that link in a moment.
func smallRelease(t *testing.T) *Release {
	t.Helper()
	root := t.TempDir()
	for _, dir := range []string{"deploy/helmrun", "catalog", "internal/platform/version"} {
		check(t, os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join(testenv.Root(), dir))))
	}
	const program = `package main
import ("example.com/words"; "github.com/helmrun/helmrun/internal/platform/version")
func main() { println(words.Name(), version.String(), version.Registry) }`
	for file, text := range map[string]string{
		"go.mod": "module github.com/helmrun/helmrun\n" + goLine +
			"require example.com/words v1.0.0\nreplace example.com/words => ./words\n",
		"words/go.mod":   "module example.com/words\n",
		"words/words.go": `package words; func Name() string { return "helmrun" }`,
		"words/LICENSE":  "the terms of words", "words/NOTICE.txt": "words by someone",
		"words/unused/LICENSE": "terms of what is not linked",
		"LICENSE":              "terms", "README.md": "manual",
		"cmd/helmrun/main.go": program, "cmd/helmrun-controller/main.go": program, "steps/fetch/main.go": program,
	} {
		write(t, filepath.Join(root, file), text)
	}
	return &Release{
		Root: root, Dir: filepath.Join(root, "dist"), Cache: t.TempDir(), Log: io.Discard,
		Version: "v" + testVersion, Platforms: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

func (r *Release) read(file string) string {
	return string(must(os.ReadFile(filepath.Join(r.Dir, file))))
}

func TestTwoBuildsAreTheSame(t *testing.T) {
	t.Parallel()
	first, second := smallRelease(t), smallRelease(t)
	check(t, filepath.WalkDir(second.Root, func(file string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(file, time.Time{}, time.Now().AddDate(-1, 0, 0))
	}))
	write(t, filepath.Join(second.Root, "deploy/helmrun/.DS_Store"), "a Finder's")
	write(t, filepath.Join(second.Root, "go.work"), goLine+"use .\nuse ./words\n")
	check(t, first.Build(t.Context()))
	// Archives count time in seconds.
	<-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	check(t, second.Build(t.Context()))
	sums := first.read(dist.ChecksumsFile)
	if diff := cmp.Diff(sums, second.read(dist.ChecksumsFile)); diff != "" {
		t.Errorf("two checkouts with empty caches differ:\n%s", diff)
	}
	for _, entry := range must(os.ReadDir(first.Dir)) {
		if entry.Name() != dist.ChecksumsFile && !strings.Contains(sums, "  "+entry.Name()) {
			t.Errorf("%s has no checksum", entry.Name())
		}
	}

	// With no registry, nothing pretends to have one.
	images := must(must(dist.Open(first.Dir)).Images(placeholderRegistry))
	manifest := first.read(dist.ManifestFile)
	if !strings.Contains(manifest, images.Controller) || !strings.Contains(manifest, images.Steps) {
		t.Errorf("the manifest does not name %v", images)
	}
	manifest = first.read(dist.LocalManifestFile)
	if strings.Contains(manifest, images.Steps) || !strings.Contains(manifest, "--engines=local\n") {
		t.Error("the local manifest is not for the local engine alone")
	}
	template := exec.CommandContext(
		t.Context(),
		testenv.Program(t, toolbox.Helm4),
		"template",
		filepath.Join(first.Dir, dist.ChartFile(testVersion)),
	)
	if output, _ := template.CombinedOutput(); !strings.Contains(string(output), "registry is not set") {
		t.Errorf("helm template: %.300s", output)
	}

	for _, added := range []string{"images/own/index.json", dist.ChartFile("0.9.0")} {
		write(t, filepath.Join(first.Dir, added), "precious")
		if err := first.Build(t.Context()); err == nil || !strings.Contains(err.Error(), added) {
			t.Fatalf("with %s beside the release: %v", added, err)
		}
		check(t, os.Remove(filepath.Join(first.Dir, added)))
	}
	check(t, os.RemoveAll(filepath.Join(first.Root, "words/LICENSE")))
	check(t, os.RemoveAll(filepath.Join(first.Root, "words/NOTICE.txt")))
	err := first.Build(t.Context())
	if err == nil || !strings.Contains(err.Error(), "example.com/words@v1.0.0 has no licence") ||
		first.read(dist.ChecksumsFile) != sums {
		t.Errorf("a failed build did not leave the earlier release: %v", err)
	}
}

func TestPublish(t *testing.T) {
	t.Parallel()
	r := smallRelease(t)
	r.Registry = testserver.NewRegistry(t, testserver.Options{}).Address + "/team"
	check(t, r.Publish(t.Context(), ""))
	images := must(dist.Resolve(t.Context(), r.Registry, testVersion))

	unpacked := t.TempDir()
	run(t, unpacked, "tar", "-xzf", filepath.Join(r.Dir, dist.ArchiveFile(testVersion, runtime.GOOS, runtime.GOARCH)))
	if got, want := run(t, unpacked, "./helmrun"), "helmrun "+testVersion+" "+r.Registry+"\n"; got != want {
		t.Errorf("the command says %q, want %q", got, want)
	}

	hasLicenses := func(where, text string) {
		for _, want := range []string{"example.com/words@v1.0.0/LICENSE", "the terms of words", "words by someone",
			"The Go Authors"} {
			if !strings.Contains(text, want) || strings.Contains(text, "what is not linked") {
				t.Errorf("the licences in %s lack %q, or have one too many", where, want)
			}
		}
	}
	hasLicenses("the archive", string(must(os.ReadFile(filepath.Join(unpacked, "THIRD_PARTY_LICENSES")))))

	for _, ref := range []string{images.Controller, images.Steps} {
		image := must(
			remote.Image(
				must(name.ParseReference(ref)),
				remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}),
			),
		)
		files := string(must(io.ReadAll(mutate.Extract(image))))
		if label := must(image.ConfigFile()).Config.Labels["org.opencontainers.image.version"]; label != testVersion ||
			!strings.Contains(files, testVersion) {
			t.Errorf("%s lacks the version in its program or its label, which is %q", ref, label)
		}
		hasLicenses(ref, files)
		if strings.Contains(files, r.Registry) {
			t.Errorf("%s depends on the registry", ref)
		}
	}

	for _, helm := range []toolbox.Program{toolbox.Helm3, toolbox.Helm4} {
		objects := run(
			t,
			unpacked,
			testenv.Program(t, helm),
			"template",
			"oci://"+r.Registry+"/"+dist.ChartRepository,
			"--version="+testVersion,
			"--plain-http",
		)
		if !strings.Contains(objects, images.Controller) || !strings.Contains(objects, images.Steps) ||
			strings.Contains(
				objects,
				placeholderRegistry,
			) || strings.Contains(objects, "app.kubernetes.io/version: 0.") {
			t.Errorf("%s: the published chart does not name %v and their version alone", helm, images)
		}
	}

	testenv.Program(t, toolbox.Etcd)
	testenv.Program(t, toolbox.KubeAPIServer)
	server := must(testenv.Start(t.Context(), testenv.Options{}))
	defer server.Stop()
	kubectl := func(args ...string) string {
		return run(t, r.Dir, testenv.Program(t, toolbox.Kubectl), append(args, "--kubeconfig="+server.Kubeconfig)...)
	}
	// The namespace's admission warns of a Deployment whose pods it would refuse.
	kubectl("apply", "--server-side", "--warnings-as-errors", "-f", dist.LocalManifestFile)
	image := kubectl("get", "deployment/helmrun-controller", "-n", "helmrun-system", "-o=jsonpath={..image}")
	if image != images.Controller {
		t.Errorf("the manifest's controller has the image %s", image)
	}

	bundle := must(remote.Image(must(name.ParseReference(r.Registry + "/task/helm-deploy:" + testVersion))))
	task := string(must(io.ReadAll(mutate.Extract(bundle))))
	if !strings.Contains(task, images.Steps) || !strings.Contains(task, "version: "+testVersion) {
		t.Errorf("the bundle does not name %s and its version", images.Steps)
	}

	var bom cdx.BOM
	check(t, cdx.NewBOMDecoder(strings.NewReader(r.read(dist.SBOMFile)), cdx.BOMFileFormatJSON).Decode(&bom))
	var got []string
	for _, component := range *bom.Components {
		got = append(got, component.Name)
	}
	linux := "linux/" + runtime.GOARCH
	wantComponents := []string{
		linux + "/fetch", linux + "/helmrun-controller", r.Platforms + "/helmrun", "example.com/words", "stdlib",
	}
	if diff := cmp.Diff(wantComponents, got); diff != "" {
		t.Errorf("the SBOM's components (-want +got):\n%s", diff)
	}
	stdlib := "pkg:golang/stdlib@" + strings.TrimPrefix(
		must(buildinfo.ReadFile(filepath.Join(unpacked, "helmrun"))).GoVersion,
		"go",
	)
	if uses := (*bom.Dependencies)[0]; !slices.Contains(*uses.Dependencies, stdlib) {
		t.Errorf("%s uses %q, and not %s", uses.Ref, *uses.Dependencies, stdlib)
	}
}

func TestBadInputIsRefusedBeforeBuilding(t *testing.T) {
	t.Parallel()
	own := t.TempDir()
	write(t, filepath.Join(own, "images", "holiday.jpg"), "precious")
	write(t, filepath.Join(own, dist.ChecksumsFile), "0123  images/holiday.jpg\n")
	for want, r := range map[string]Release{
		"VERSION is":                 {Version: "1.2", Registry: "registry.invalid"},
		"with no +":                  {Version: "1.2.3+build", Registry: "registry.invalid"},
		"no - at its end":            {Version: "1.2.3-rc-", Registry: "registry.invalid"},
		`PLATFORMS has "windows`:     {Platforms: "linux/amd64 windows/amd64", Registry: "registry.invalid"},
		"is not HOST[:PORT]":         {Registry: "https://registry.invalid"},
		"with docker login":          {Registry: "me:s3cr3t@registry.invalid"},
		"make publish REGISTRY":      {},
		"holds checksums.txt, which": {Dir: own, Registry: "registry.invalid"},
	} {
		err := r.Publish(t.Context(), "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
