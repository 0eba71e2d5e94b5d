// Package values composes the values that a HelmRelease gives its chart.
package values

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// DefaultLimit is the default of --max-values-size.
const DefaultLimit = 10 << 20

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

// Compose merges hr's values files and then spec.valuesFrom, in order, with spec.values. Inline values beat those
// merged at the root, and a targetPath beats inline values. It fails unless it is given each file that hr names.
// The result may take up to limit bytes as JSON; zero means DefaultLimit.
// Its errors are ValuesErrors, and quote no part of a Secret.
func Compose(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, limit int64, files ...valuesfile.File,
) (Composed, error) {
	c, err := newComposer(objects, hr, limit)
	if err != nil {
		return Composed{}, err
	}
	fromFiles := make([]map[string]any, len(c.files))
	for i, ref := range c.files {
		if fromFiles[i], err = c.addFile(ref, files); err != nil {
			return Composed{}, ref.Wrap(err)
		}
	}
	for i, ref := range hr.Spec.ValuesFrom {
		given, err := c.add(ctx, ref)
		if err != nil {
			return Composed{}, referenceError(hr, i, err)
		}
		c.Referenced = append(c.Referenced, given)
	}
	c.Referenced = append(c.Referenced, fromFiles...)
	c.Digest, c.Sources = Digest(c.Values), sources(hr, c.Referenced)
	for i, ref := range c.Sources.References() {
		if c.isSecret(hr, i) {
			c.SecretLayers = append(c.SecretLayers, SecretLayer{ID: ref.ID, Values: c.Referenced[i]})
		}
	}
	slices.Sort(c.Secrets)
	c.Secrets = slices.Compact(c.Secrets)
	return c.Composed, nil
}

// isSecret takes an index of Referenced.
func (c *composer) isSecret(hr *helmv2.HelmRelease, i int) bool {
	if objects := len(hr.Spec.ValuesFrom); i >= objects {
		return c.files[i-objects].IsSecret()
	}
	return hr.Spec.ValuesFrom[i].Kind == secretKind
}

func referenceError(hr *helmv2.HelmRelease, i int, err error) error {
	ref := hr.Spec.ValuesFrom[i]
	return failure.New(failure.ValuesError, "spec.valuesFrom[%d]: key %q of %s %s/%s: %w",
		i, ref.GetValuesKey(), ref.Kind, hr.Namespace, ref.Name, err)
}

type composer struct {
	Composed

	objects   client.Reader
	namespace string
	limit     int64
	inline    map[string]any
	files     []valuesfile.Ref
	// read holds each object's data, so that all its keys come from one version of it.
	read map[string]map[string]string
}

// newComposer begins with spec.values.
func newComposer(objects client.Reader, hr *helmv2.HelmRelease, limit int64) (*composer, error) {
	if limit <= 0 {
		limit = DefaultLimit
	}
	objects = withSnapshots(objects, hr)
	c := &composer{objects: objects, namespace: hr.Namespace, limit: limit, read: map[string]map[string]string{}}
	var err error
	if c.files, err = valuesfile.Refs(hr); err != nil {
		return nil, err
	}
	if hr.Spec.Values != nil && len(hr.Spec.Values.Raw) > 0 {
		if err := json.Unmarshal(hr.Spec.Values.Raw, &c.inline); err != nil {
			return nil, failure.New(failure.ValuesError, "spec.values must be a map of names to values")
		}
	}
	c.Values = cloneMap(c.inline)
	if err := c.checkSize(); err != nil {
		return nil, failure.New(failure.ValuesError, "spec.values: %w", err)
	}
	return c, nil
}

// add merges a reference into the values, and returns what it gave.
func (c *composer) add(ctx context.Context, ref helmv2.ValuesReference) (given map[string]any, err error) {
	all, err := c.data(ctx, ref)
	data, found := all[ref.GetValuesKey()]
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return nil, err
	case !found && ref.Optional:
		return map[string]any{}, nil
	case err != nil:
		return nil, fmt.Errorf("the %s was not found: create it, or set optional: true", ref.Kind)
	case !found:
		return nil, errors.New("the key was not found in its data: add it, correct valuesKey, or set optional: true")
	case int64(len(data)) > c.limit:
		return nil, tooLarge(c.limit)
	}

	var secrets []string
	if ref.TargetPath == "" {
		if given, err = parse(data, c.limit); err != nil {
			return nil, err
		}
		secrets = scalars(nil, given)
		// A copy, since later entries are merged into the maps of this one.
		mergeBeneath(c.Values, cloneMap(given), c.inline)
	} else {
		if !utf8.ValidString(data) {
			return nil, errors.New(
				"it is not UTF-8 text, which is all that Helm can store: encode it, with base64 for one",
			)
		}
		if given, secrets, err = assign(c.Values, ref, data, c.limit); err != nil {
			return nil, err
		}
	}
	if ref.Kind == secretKind {
		c.FromSecret = true
		c.Secrets = append(c.Secrets, secrets...)
	}
	return given, c.checkSize()
}

func (c *composer) data(ctx context.Context, ref helmv2.ValuesReference) (map[string]string, error) {
	id := ref.Kind + "/" + ref.Name
	if data, ok := c.read[id]; ok {
		return data, nil
	}
	key := client.ObjectKey{Namespace: c.namespace, Name: ref.Name}
	data := map[string]string{}
	switch ref.Kind {
	case configMapKind:
		var configMap corev1.ConfigMap
		if err := c.objects.Get(ctx, key, &configMap); err != nil {
			return nil, err
		}
		data = configMap.Data
	case secretKind:
		var secret corev1.Secret
		if err := c.objects.Get(ctx, key, &secret); err != nil {
			return nil, err
		}
		c.Key += string(secret.UID)
		for name, value := range secret.Data {
			data[name] = string(value)
		}
	default:
		return nil, errors.New("kind must be ConfigMap or Secret")
	}
	c.read[id] = data
	return data, nil
}

func (c *composer) checkSize() error {
	if weigh(c.Values, c.limit) > c.limit {
		return tooLarge(c.limit)
	}
	return nil
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the values are larger than %s: make them smaller, or raise --max-values-size",
		bytesize.Format(limit))
}
