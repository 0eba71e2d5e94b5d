package preview

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmrun/helmrun/internal/manifest"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/postrender"
	"github.com/helmrun/helmrun/internal/render"
)

// loadedChart is shared by all the releases of one archive.
type loadedChart struct {
	name   string
	digest func() string
	load   func() (*chart.Chart, error)
}

// fetch gets the chart, unless the job has already failed.
func (j *job) fetch(ctx context.Context) error {
	if j.err != nil {
		return j.err
	}
	described, archive, err := j.request.Fetch(ctx)
	if err != nil {
		return err
	}
	kept, _ := j.session.charts.LoadOrStore(&archive[0], &loadedChart{
		name:   described.String(),
		digest: sync.OnceValue(func() string { return fmt.Sprintf("%x", sha256.Sum256(archive)) }),
		load:   sync.OnceValues(func() (*chart.Chart, error) { return loader.LoadArchive(bytes.NewReader(archive)) }),
	})
	j.chart = kept.(*loadedChart)
	return nil
}

var clock = regexp.MustCompile(`\{\{[^}]*\b(now|ago)\b`)

func readsClock(ch *chart.Chart) bool {
	return slices.ContainsFunc(ch.Templates, func(f *chart.File) bool { return clock.Match(f.Data) }) ||
		slices.ContainsFunc(ch.Dependencies(), readsClock)
}

// input is that of a first install.
func (j *job) input(values map[string]any) (render.Input, error) {
	s, install := j.session, j.hr.GetInstall()
	loaded, err := j.chart.load()
	return render.Input{
		Chart: loaded, Values: runtime.DeepCopyJSON(values), Name: j.target.Name, Namespace: j.target.Namespace, Capabilities: s.capabilities,
		IncludeCRDs: install.CRDs != helmv2.Skip && (install.CRDs != "" || !install.SkipCRDs),
		Schema: render.SchemaOptions{
			Skip:        install.DisableSchemaValidation || s.opts.SkipSchemaValidation,
			AllowRemote: s.opts.AllowRemoteSchemas, Mirrors: s.opts.Mirrors, Through: s.schemaOnce,
			AllowAdvice: s.opts.turnOn("allow-remote-schemas"), SkipAdvice: s.opts.turnOn("skip-schema-validation"),
		},
	}, err
}

// schemaOnce gets each remote schema once for all releases.
func (s *Session) schemaOnce(address string, download func() ([]byte, error)) ([]byte, error) {
	kept, _ := s.schemas.LoadOrStore(address, sync.OnceValues(func() ([]byte, error) {
		return s.schemaThroughCache(address, download)
	}))
	data, err := kept.(func() ([]byte, error))()
	if err != nil {
		s.schemas.Delete(address) // The failure may be that of one release's limits.
	}
	return data, err
}

func (s *Session) schemaThroughCache(address string, download func() ([]byte, error)) ([]byte, error) {
	if s.opts.Offline {
		if data, ok := s.cache.Get("schema " + address); ok {
			return data, nil
		}
		return nil, errors.New("it is not in the cache, so run once without --offline")
	}
	data, err := download()
	if err == nil {
		s.cache.Put("schema "+address, data)
	}
	return data, err
}

// render returns the objects in the order of an install: the CRDs, the manifest, and then the hooks.
func (j *job) render(ctx context.Context, in render.Input) ([]object, error) {
	in.PostRenderer, in.AsDocuments = postrender.New(j.hr), true
	out, err := render.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	var objects []object
	for _, crd := range out.CRDs {
		if in.IncludeCRDs {
			labels := map[string]string{}
			maps.Copy(labels, crd.GetLabels())
			labels[names.OriginNamespaceLabel], labels[names.OriginNameLabel] = j.hr.Namespace, names.LabelValue(j.hr.Name)
			crd.SetLabels(labels)
			objects = append(objects, object{Unstructured: crd})
		}
	}
	made, err := j.objectsOf(out.Documents, out.Hooks)
	objects = append(objects, made...)
	scopes := manifest.ScopesOf(append(plain(objects), out.CRDs...))
	for _, o := range objects {
		if !scopes.Namespaced(o.GroupVersionKind().GroupKind()) {
			o.SetNamespace("")
		} else if o.GetNamespace() == "" {
			o.SetNamespace(j.target.Namespace)
		}
	}
	return objects, err
}

func (j *job) objectsOf(documents []manifest.Document, hooks []*release.Hook) ([]object, error) {
	var objects []object
	template := "templates"
	for _, document := range documents {
		template = cmp.Or(document.Source, template)
		for _, o := range document.Objects() {
			objects = append(objects, object{Unstructured: o, template: template})
		}
	}
	for _, hook := range hooks {
		if !slices.ContainsFunc(hook.Events, j.runs) {
			continue
		}
		made, err := manifest.Objects(hook.Manifest)
		if err != nil {
			return nil, fmt.Errorf("reading the hook in %s: %w", hook.Path, err)
		}
		for _, o := range made {
			objects = append(objects, object{Unstructured: o, template: hook.Path, hook: true})
		}
	}
	return objects, nil
}

// runs says whether the spec lets Helm run the hooks of an event.
func (j *job) runs(event release.HookEvent) bool {
	switch event {
	case release.HookTest:
		return j.hr.GetTest().Enable
	case release.HookPreInstall, release.HookPostInstall:
		return !j.hr.GetInstall().DisableHooks
	case release.HookPreUpgrade, release.HookPostUpgrade:
		return !j.hr.GetUpgrade().DisableHooks
	case release.HookPreRollback, release.HookPostRollback:
		return !j.hr.GetRollback().DisableHooks
	case release.HookPreDelete, release.HookPostDelete:
		return !j.hr.GetUninstall().DisableHooks
	}
	return false
}

// renderWiped is render, with what came from Secrets wiped from objects that are not Secrets.
// With compared, the objects are made ready for a comparison, and not for show.
func (j *job) renderWiped(ctx context.Context, compared bool) ([]object, error) {
	renderWith := func(values map[string]any, decoy bool) ([]object, error) {
		in, err := j.input(values)
		if err != nil {
			return nil, err
		}
		in.Schema.Skip = in.Schema.Skip || decoy
		objects, err := j.render(ctx, in)
		if !decoy {
			err = j.wipeError(ctx, in, err)
		}
		for _, o := range objects {
			if compared {
				foldSecret(o.Unstructured)
			} else {
				wipeSecret(o.Unstructured)
			}
		}
		return objects, err
	}
	objects, err := renderWith(j.values.Values, false)
	if err != nil || j.secrets == nil {
		return objects, err
	}
	// A chart may refuse the decoys. The masker then works alone.
	decoys, _ := renderWith(j.secrets.decoys, true)
	j.secrets.wipe(objects, decoys, compared)
	return objects, ctx.Err()
}
