package packaging

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/helmrun/helmrun/internal/install/dist"
)

// Publish builds the release, and pushes its images, then the chart and the bundles that name them.
func (r *Release) Publish(ctx context.Context, key Key) error {
	if r.Registry == "" {
		return errors.New("no public registry hosts helmrun, so name one: make publish REGISTRY=HOST[:PORT][/PREFIX]")
	}
	if err := key.Check(); err != nil {
		return err
	}
	if err := r.Build(ctx); err != nil {
		return err
	}
	folder, err := dist.Open(r.Dir)
	if err != nil {
		return err
	}
	pushed, err := folder.PushImages(ctx, r.Registry)
	if err != nil {
		return err
	}
	r.say("%s\n%s", pushed.Steps, pushed.Controller)
	archive, err := folder.ReadFile(dist.ChartFile(r.Version))
	if err != nil {
		return err
	}
	chart, err := pushChart(ctx, r.Registry, archive)
	if err != nil {
		return fmt.Errorf("pushing the chart to %s: %w", r.Registry, err)
	}
	r.say("%s", chart)
	bundles, err := PushBundles(ctx, os.DirFS(r.Root), r.Registry, r.Version, pushed.Steps, r.Log)
	if err != nil {
		return err
	}
	return key.Sign(ctx, append(bundles, pushed.Steps, pushed.Controller, chart))
}

// pushChart does as helm push does, less the time of day in the manifest, and with the same login as the images.
func pushChart(ctx context.Context, address string, archive []byte) (string, error) {
	chart, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return "", err
	}
	repo, err := dist.Repository(address, dist.ChartRepository)
	if err != nil {
		return "", err
	}
	metadata, err := json.Marshal(chart.Metadata)
	if err != nil {
		return "", err
	}
	var blobs []v1.Descriptor
	for _, blob := range []v1.Layer{static.NewLayer(metadata, registry.ConfigMediaType),
		static.NewLayer(archive, registry.ChartLayerMediaType)} {
		descriptor, err := partial.Descriptor(blob)
		if err != nil {
			return "", err
		}
		if err := remote.WriteLayer(repo, blob, dist.Options(ctx)...); err != nil {
			return "", err
		}
		blobs = append(blobs, *descriptor)
	}
	manifest, err := json.Marshal(
		v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: blobs[0], Layers: blobs[1:]},
	)
	if err != nil {
		return "", err
	}
	digest, _, err := v1.SHA256(bytes.NewReader(manifest))
	if err != nil {
		return "", err
	}
	tag := repo.Tag(chart.Metadata.Version)
	return tag.Name() + "@" + digest.String(), remote.Put(tag, rawManifest(manifest), dist.Options(ctx)...)
}

type rawManifest []byte

func (m rawManifest) RawManifest() ([]byte, error)      { return m, nil }
func (rawManifest) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }
