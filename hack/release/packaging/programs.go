package packaging

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/install/dist"
)

// programs is what was compiled for a release.
type programs struct {
	// images has each image's NAME:TAG@DIGEST, by its name.
	images   map[string]string
	binaries []binary
}

type binary struct {
	// name is such as linux/amd64/fetch.
	name, file string
}

// writePrograms writes the command's archives and the images.
func (r *Release) writePrograms(ctx context.Context, dir string) (programs, error) {
	p := programs{images: map[string]string{}}
	builds := map[string][]v1.Image{}
	for _, arch := range slices.Sorted(maps.Keys(r.systems)) {
		builder := images.Builder{Cache: r.Cache, Arch: arch, Version: r.Version}
		r.say("building the images for linux/%s", arch)
		if err := p.buildImages(ctx, builder, r.Root, builds); err != nil {
			return p, err
		}
		for _, goos := range r.systems[arch] {
			r.say("building helmrun for %s/%s", goos, arch)
			command, err := builder.Command(ctx, r.Root, goos, r.Registry)
			if err != nil {
				return p, err
			}
			p.binaries = append(p.binaries, binary{path.Join(goos, arch, "helmrun"), command})
			if err := r.archiveCommand(ctx, builder, goos, command, dir); err != nil {
				return p, err
			}
		}
	}
	for name, each := range builds {
		digest, err := dist.WriteImage(dir, name, r.Version, each...)
		if err != nil {
			return p, err
		}
		p.images[name] = name + ":" + r.Version + "@" + digest.String()
	}
	return p, nil
}

func (p *programs) buildImages(
	ctx context.Context,
	builder images.Builder,
	root string,
	builds map[string][]v1.Image,
) error {
	packages, err := images.StepPackages(root)
	if err != nil {
		return err
	}
	packages = append(packages, "./cmd/"+dist.ControllerName)
	// One command keeps every core busy, and the images then find their binaries linked.
	files, err := builder.Link(ctx, root, packages...)
	if err != nil {
		return err
	}
	if builder.Documents, err = licenses(
		ctx,
		builder,
		root,
		"linux",
		"/usr/share/doc/helmrun",
		packages...); err != nil {
		return err
	}
	for _, file := range files {
		p.binaries = append(p.binaries, binary{path.Join("linux", builder.Arch, filepath.Base(file)), file})
	}
	steps, err := builder.Steps(ctx, root)
	if err != nil {
		return err
	}
	controller, err := builder.Controller(ctx, root)
	builds[dist.StepsName] = append(builds[dist.StepsName], steps)
	builds[dist.ControllerName] = append(builds[dist.ControllerName], controller)
	return err
}

// licenses returns the terms of the programs of main packages, as files in the folder dir.
func licenses(
	ctx context.Context,
	builder images.Builder,
	root, goos, dir string,
	packages ...string,
) ([]images.File, error) {
	others, err := builder.ThirdPartyLicenses(ctx, root, goos, packages...)
	if err != nil {
		return nil, err
	}
	own, err := os.ReadFile(filepath.Join(root, "LICENSE"))
	return []images.File{
		images.Data(path.Join(dir, "LICENSE"), own),
		images.Data(path.Join(dir, "THIRD_PARTY_LICENSES"), others),
	}, err
}

func (r *Release) archiveCommand(ctx context.Context, builder images.Builder, goos, command, dir string) error {
	files, err := licenses(ctx, builder, r.Root, goos, "/", "./cmd/helmrun")
	if err != nil {
		return err
	}
	readme, err := os.ReadFile(filepath.Join(r.Root, "README.md"))
	if err != nil {
		return err
	}
	files = append(files, images.Data("/README.md", readme), images.Executable("/helmrun", command))
	return writeArchive(filepath.Join(dir, dist.ArchiveFile(r.Version, goos, builder.Arch)), files)
}

func writeArchive(name string, files []images.File) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(images.WriteArchive(file, files...), file.Close())
}
