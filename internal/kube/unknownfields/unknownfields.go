// Package unknownfields finds what a newer Flux CRD admits and this build's Go types would silently drop.
package unknownfields

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// maxRemembered is how many objects a Checker remembers. One that it has forgotten costs another request.
const maxRemembered = 50_000

// Checker checks the objects of one cluster. It reads each generation of an object once.
type Checker struct {
	cluster *kube.Cluster
	// passed has, by UID, the last generation that passed.
	passed *lru.Cache
}

// NewChecker returns a Checker that remembers nothing yet.
func NewChecker(cluster *kube.Cluster) *Checker {
	return &Checker{cluster: cluster, passed: lru.New(maxRemembered)}
}

// Check stalls as Unsupported if the stored object's spec has a field that object's Go type lacks, unless the field
// has its schema's default. An object that was read from a file has no UID, and passes.
func (c *Checker) Check(ctx context.Context, object client.Object) error {
	generation, _ := c.passed.Get(object.GetUID())
	if object.GetUID() == "" || generation == object.GetGeneration() {
		return nil
	}
	kind, err := c.cluster.Client.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	key, stored := client.ObjectKeyFromObject(object), &unstructured.Unstructured{}
	stored.SetGroupVersionKind(kind)
	if err := c.cluster.Client.Get(ctx, key, stored); err != nil {
		return client.IgnoreNotFound(err)
	}
	switch field, err := c.firstUnknown(ctx, kind, map[string]any{"spec": stored.Object["spec"]}); {
	case err != nil:
		return fmt.Errorf("looking for fields of %s %s that helmrun doesn't know: %w", kind.Kind, key, err)
	case field != "":
		return failure.Stall(failure.Unsupported,
			"%s %s has the field %s, which is newer than this version of helmrun. Remove the field, or upgrade helmrun",
			kind.Kind, key, field)
	}
	c.passed.Add(stored.GetUID(), stored.GetGeneration())
	return nil
}

// firstUnknown returns the path of an unknown field that doesn't have its default, or "". It changes content.
func (c *Checker) firstUnknown(
	ctx context.Context,
	kind schema.GroupVersionKind,
	content map[string]any,
) (string, error) {
	unknown, err := c.unknownPaths(kind, content)
	if err != nil || len(unknown) == 0 {
		return "", err
	}
	published, err := publishedSchema(ctx, c.cluster, kind)
	// The decoder names only so many fields at a time.
	for err == nil && len(unknown) > 0 {
		for _, path := range unknown {
			if isDefault, err := published.removeField(content, path); err != nil || !isDefault {
				return path, err
			}
		}
		unknown, err = c.unknownPaths(kind, content)
	}
	return "", err
}

func (c *Checker) unknownPaths(kind schema.GroupVersionKind, content map[string]any) ([]string, error) {
	typed, err := c.cluster.Client.Scheme().New(kind)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	findings, err := strictjson.UnmarshalStrict(data, typed, strictjson.DisallowUnknownFields)
	var paths []string
	for _, finding := range findings {
		if field, ok := errors.AsType[strictjson.FieldError](finding); ok {
			paths = append(paths, field.FieldPath())
		}
	}
	return paths, err
}

// CheckingSources returns a reader whose Get fails for a source that doesn't pass Check.
// It also reaches the cluster's subresources, since a source with a cloud identity needs a ServiceAccount's token.
func (c *Checker) CheckingSources(objects client.Reader) client.Reader {
	return sourceReader{Reader: objects, checker: c}
}

type sourceReader struct {
	client.Reader
	checker *Checker
}

func (r sourceReader) SubResource(name string) client.SubResourceClient {
	return r.checker.cluster.Client.SubResource(name)
}

func (r sourceReader) Get(
	ctx context.Context,
	key client.ObjectKey,
	into client.Object,
	opts ...client.GetOption,
) error {
	if err := r.Reader.Get(ctx, key, into, opts...); err != nil {
		return err
	}
	kind, err := r.checker.cluster.Client.GroupVersionKindFor(into)
	if err != nil || kind.Group != sourcev1.GroupVersion.Group {
		return err
	}
	return r.checker.Check(ctx, into)
}
