package images

import (
	"context"
	"encoding/pem"
	"fmt"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/helmrun/helmrun/internal/install/dist"
)

// The last element of each of helmrun's repositories.
const (
	StepsName      = dist.StepsName
	ControllerName = dist.ControllerName
)

// BinDir is where helmrun's images keep their binaries.
const BinDir = "/usr/local/bin"

// StepPackages lists the main package of each step in the checkout at root.
func StepPackages(root string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(root, "steps"))
	var packages []string
	for _, entry := range entries {
		if entry.IsDir() {
			packages = append(packages, "./steps/"+entry.Name())
		}
	}
	return packages, err
}

// Steps builds the image of every step, from the checkout at root: a binary for each folder of steps/.
func (b Builder) Steps(ctx context.Context, root string) (v1.Image, error) {
	packages, err := StepPackages(root)
	if err != nil {
		return nil, fmt.Errorf("building %s: %w", StepsName, err)
	}
	return b.helmrunImage(ctx, root, StepsName, packages, nil)
}

// Controller builds the controller's image from the checkout at root.
func (b Builder) Controller(ctx context.Context, root string) (v1.Image, error) {
	entrypoint := []string{path.Join(BinDir, ControllerName)}
	return b.helmrunImage(ctx, root, ControllerName, []string{"./cmd/" + ControllerName}, entrypoint)
}

func (b Builder) helmrunImage(
	ctx context.Context,
	root, title string,
	packages, entrypoint []string,
) (v1.Image, error) {
	binaries, err := b.Link(ctx, root, packages...)
	if err != nil {
		return nil, fmt.Errorf("building %s: %w", title, err)
	}
	layers := [][]File{baseLayer()}
	if len(b.Documents) > 0 {
		layers = append(layers, b.Documents)
	}
	for _, binary := range binaries {
		layers = append(layers, []File{Executable(path.Join(BinDir, filepath.Base(binary)), binary)})
	}
	return b.Build(Spec{
		Layers:     layers,
		Entrypoint: entrypoint,
		// An arbitrary UID has no entry in /etc/passwd, and Helm and go-git want a home.
		Env: []string{"PATH=" + BinDir, "HOME=/tmp"},
		Labels: map[string]string{
			"org.opencontainers.image.title":    title,
			"org.opencontainers.image.version":  b.version(),
			"org.opencontainers.image.licenses": "Apache-2.0",
		},
	})
}

func baseLayer() []File {
	return []File{
		Data("/etc/passwd", fmt.Appendf(nil, "nonroot:x:%d:%d::/tmp:/sbin/nologin\n", NonRoot, NonRoot)),
		Data("/etc/group", fmt.Appendf(nil, "nonroot:x:%d:\n", NonRoot)),
		Data("/etc/ssl/certs/ca-certificates.crt", rootCertificates()),
		Dir("/tmp", 0o1777),
	}
}

// rootCertificates returns Mozilla's roots at the version in go.mod, which unlike the build host's are reproducible.
func rootCertificates() []byte {
	var file []byte
	for root := range bundle.Roots() {
		// A PEM file can't say "distrusted after a date", so such a root is left out rather than trusted in full.
		if root.Constraint == nil {
			file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return file
}
