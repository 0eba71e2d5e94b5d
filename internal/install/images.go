package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/install/ownchart"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/platform/version"
)

// findImages returns the images' references and where they come from. With a folder, they are yet to be pushed.
func (j *job) findImages(ctx context.Context) (from string, err error) {
	if j.Build != nil {
		j.images, err = j.Build(ctx)
		return "built and pushed", err
	}
	given := dist.Images{Controller: j.Values.text("controller", "image"), Steps: j.Values.text("runner", "image")}
	if given != (dist.Images{}) && j.Registry+j.Dist != "" {
		return "", refuse(
			"the values name an image, so --registry and --dist would have no effect on it. Leave out one or the other",
		)
	}
	if j.Own != nil {
		j.previousImages.Controller = cmp.Or(j.previousImages.Controller, j.Own.Image)
	}
	installed := strings.TrimSuffix(path.Dir(j.previousImages.Controller), ".")
	// A file that was saved from the installed values names their registry, and asks for no change.
	named := cmp.Or(j.Values.text("registry"), installed)
	if j.Registry+j.Dist == "" && (named == installed || given != dist.Images{}) {
		if from, err = j.reuseImages(ctx, given); from != "" || err != nil {
			return from, err
		}
	}
	if j.Registry = cmp.Or(j.Registry, named, version.Registry); j.Registry == "" {
		return "", refuse("no public registry hosts helmrun's images, so name one that the cluster can pull from: " +
			"--registry HOST[:PORT][/PREFIX]. If they are not in it yet, add --dist with a folder from `make dist`")
	} else if _, err := dist.Repository(j.Registry, dist.ControllerName); err != nil {
		return "", Refusal{err}
	}
	if j.Dist == "" {
		j.images, err = dist.Resolve(ctx, j.Registry, version.Version)
		if !errors.Is(err, dist.ErrNotPublished) {
			return "found in the registry", err
		} else if j.Dist = j.NearbyDist; j.Dist == "" {
			return "", refuse(
				"%w. Add --dist with a folder from `make dist`, or run `make publish REGISTRY=%s`",
				err, j.Registry,
			)
		}
	}
	if j.folder, err = dist.Open(j.Dist); err != nil {
		return "", Refusal{err}
	} else if j.folder.Version != version.Version {
		return "", refuse(
			"%s has helmrun %s, but this command is %s, and installs the chart of its own version. "+
				"Use the command from that folder",
			j.Dist, j.folder.Version, version.Version,
		)
	} else if err := j.checkPlatforms(ctx); err != nil {
		return "", err
	}
	j.images, err = j.folder.Images(j.Registry)
	return "from " + j.Dist, err
}

// reuseImages takes those that the given values name, or that this very chart is installed with.
// It returns "" unless it has all that are needed.
func (j *job) reuseImages(ctx context.Context, named dist.Images) (from string, err error) {
	from, j.images = "as given", named
	given := named != dist.Images{}
	if j.previous == version.Version && j.sameChart {
		steps, err := j.StepsImage(ctx)
		if err != nil {
			return "", err
		}
		if steps == catalog.PlaceholderImage {
			steps = ""
		}
		j.images = dist.Images{
			Controller: cmp.Or(named.Controller, j.previousImages.Controller),
			Steps:      cmp.Or(named.Steps, j.previousImages.Steps, steps),
		}
		if !given {
			from = "as installed"
		}
	}
	switch {
	case j.images.Controller != "" &&
		(j.images.Steps != "" || !j.getsCatalog(names.TektonEngine) && !j.getsCatalog(names.ArgoEngine)):
		return from, nil
	case given:
		return "", refuse(
			"the values name only one of the two images. Set both controller.image and runner.image, or neither",
		)
	}
	return "", nil
}

// placeImages writes the images into the chart, as a packaged one has them, and keeps only the registry among the
// values: the Helm CLI would carry an image over into the next version.
func (j *job) placeImages() {
	for _, part := range []string{"controller", "runner"} {
		unstructured.RemoveNestedField(j.values, part, "image")
	}
	registry, controller := path.Split(j.images.Controller)
	stepsRegistry, steps := path.Split(j.images.Steps)
	if registry != "" && (stepsRegistry == registry || j.images.Steps == "") {
		j.packaged = ownchart.Release{ControllerImage: controller, StepsImage: steps}
		j.values = j.values.With(strings.TrimSuffix(registry, "/"), "registry")
		return
	}
	j.values = j.values.With(j.images.Controller, "controller", "image").With(j.images.Steps, "runner", "image")
}

// imageOf returns a revision's image for the controller or the runner, as the chart chooses it, or "".
func imageOf(record *action.Record, part string) string {
	values, packaged := Values(record.Values), record.Chart.Metadata.Annotations["helmrun.dev/"+part+"-image"]
	registry := cmp.Or(values.text("registry"), record.Chart.Metadata.Annotations["helmrun.dev/registry"])
	if packaged != "" {
		packaged = strings.TrimSuffix(registry, "/") + "/" + packaged
	}
	return cmp.Or(values.text(part, "image"), packaged)
}

// StepsImage returns the image in the installed catalog, or "".
func (s *ClusterState) StepsImage(ctx context.Context) (string, error) {
	for _, engine := range s.Engines {
		for _, kind := range engine.catalogKinds {
			objects, err := s.List(
				ctx,
				kind,
				client.InNamespace(s.Namespace),
				client.MatchingFields{"metadata.name": names.ReleasePipeline},
			)
			if err != nil {
				return "", err
			}
			for _, object := range objects {
				if image := firstImage(object.Object["spec"]); image != "" {
					return image, nil
				}
			}
		}
	}
	return "", nil
}

func firstImage(value any) (image string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			image = cmp.Or(image, firstImage(item))
		}
	case map[string]any:
		image, _ = value["image"].(string)
		for _, item := range value {
			image = cmp.Or(image, firstImage(item))
		}
	}
	return image
}

func (j *job) checkPlatforms(ctx context.Context) error {
	nodes := &metav1.PartialObjectMetadataList{}
	nodes.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	if err := j.Client.List(ctx, nodes); err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	platform := ""
	for _, node := range nodes.Items {
		if platform = node.Labels[corev1.LabelOSStable] + "/" + node.Labels[corev1.LabelArchStable]; slices.Contains(
			j.folder.Platforms,
			platform,
		) {
			return nil
		}
	}
	if platform == "" {
		return nil
	}
	return refuse("the images in %s are for %s, but the nodes are %s. Run `make dist` for that platform",
		j.Dist, strings.Join(j.folder.Platforms, " and "), platform)
}
