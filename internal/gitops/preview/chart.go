package preview

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/postrender"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// loadedChart is shared by all the releases of one archive.
type loadedChart struct {
	name    string
	archive []byte
	digest  string
	load    func() (*charts.Chart, error)
}

// chartKey has the name too, as a source may add a digest or a commit to the version of the same archive.
type chartKey struct{ name, digest string }

func newLoadedChart(name string, archive []byte) *loadedChart {
	return &loadedChart{
		name: name, archive: archive,
		digest: fmt.Sprintf("%x", sha256.Sum256(archive)),
		load:   sync.OnceValues(func() (*charts.Chart, error) { return charts.FromArchive(archive) }),
	}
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
	fetched := newLoadedChart(described.String(), archive)
	kept, _ := j.session.charts.LoadOrStore(chartKey{fetched.name, fetched.digest}, fetched)
	j.chart, j.described = kept.(*loadedChart), described
	return nil
}

// input is that of a first install.
func (j *job) input() (render.Input, error) {
	s, install := j.session, j.hr.GetInstall()
	loaded, err := j.chart.load()
	return render.Input{
		Chart: loaded, Values: runtime.DeepCopyJSON(j.values.Values),
		Name: j.target.Name, Namespace: j.target.Namespace, Capabilities: s.capabilities,
		IncludeCRDs: install.CRDs != helmv2.Skip && (install.CRDs != "" || !install.SkipCRDs),
		Schema: render.SchemaOptions{
			Skip:        install.DisableSchemaValidation || s.opts.SkipSchemaValidation,
			AllowRemote: s.opts.AllowRemoteSchemas, Mirrors: s.opts.Mirrors, Through: s.schemaOnce,
			AllowAdvice: s.opts.turnOn("allow-remote-schemas"), SkipAdvice: s.opts.turnOn("skip-schema-validation"),
		},
	}, err
}

// asUpgrade turns the input of a first install into that of an upgrade.
func (j *job) asUpgrade(in render.Input) render.Input {
	upgrade := j.hr.GetUpgrade()
	in.Revision, in.IsUpgrade, in.IncludeCRDs = 2, true, upgrade.CRDs != helmv2.Skip
	in.Schema.Skip = upgrade.DisableSchemaValidation || j.session.opts.SkipSchemaValidation
	return in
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
// It has the CRDs whatever the policy for them is. random is as in render.Output.
func (j *job) render(ctx context.Context, in render.Input) (objects []object, random bool, err error) {
	in.PostRenderer, in.AsDocuments = postrender.New(j.hr), true
	out, err := render.Render(ctx, in)
	if err != nil {
		return nil, false, err
	}
	for _, crd := range out.CRDs {
		labels := map[string]string{}
		maps.Copy(labels, crd.GetLabels())
		labels[names.OriginNamespaceLabel], labels[names.OriginNameLabel] = j.hr.Namespace, names.LabelValue(j.hr.Name)
		crd.SetLabels(labels)
		objects = append(objects, object{Unstructured: crd})
	}
	made, err := j.objectsOf(out.Documents, out.Hooks)
	objects = append(objects, made...)
	scopes := manifest.ScopesOf(plain(objects))
	for _, o := range objects {
		if !scopes.Namespaced(o.GroupVersionKind().GroupKind()) {
			o.SetNamespace("")
		} else if o.GetNamespace() == "" {
			o.SetNamespace(j.target.Namespace)
		}
	}
	return objects, out.Random, err
}

func (j *job) objectsOf(documents []manifest.Document, hooks []*render.Hook) ([]object, error) {
	var objects []object
	template := "templates"
	for _, document := range documents {
		template = cmp.Or(document.Source, template)
		for _, o := range document.Objects() {
			objects = append(objects, object{Unstructured: o, template: template})
		}
	}
	for _, hook := range hooks {
		if !action.MayRunHook(j.hr, hook) {
			continue
		}
		made, err := manifest.Objects(hook.Manifest)
		if err != nil {
			return nil, fmt.Errorf("reading the hook in %s: %w", hook.Path, err)
		}
		for _, o := range made {
			objects = append(objects, object{Unstructured: o, template: hook.Path, hook: hook})
		}
	}
	return objects, nil
}

// renderWiped is render, with what came from Secrets wiped from objects that are not Secrets.
// Unless the stand-ins are for printing, the objects are made ready for a comparison, and not for show.
func (j *job) renderWiped(ctx context.Context, in render.Input) (objects []object, random bool, err error) {
	compared, prepare := in.StandIns != render.ForPrinting, wipeSecret
	if compared {
		prepare = foldSecret
	}
	if objects, random, err = j.render(ctx, in); err != nil {
		return nil, false, j.wipeError(ctx, in, err)
	}
	for _, o := range objects {
		prepare(o.Unstructured)
	}
	if j.secrets == nil {
		return objects, random, nil
	}
	in.Values, in.Schema.Skip = j.secrets.decoys, true
	// A chart may refuse the decoys. The masker then works alone.
	decoys, _, _ := j.render(ctx, in)
	for _, o := range decoys {
		prepare(o.Unstructured)
	}
	j.secrets.wipe(objects, decoys, compared)
	return objects, random, ctx.Err()
}

// renderer is render, or one of the functions that build on it.
type renderer func(context.Context, render.Input) (objects []object, random bool, err error)

// renderMarked renders for a comparison, with what the chart makes at random marked as such.
func renderMarked(ctx context.Context, in render.Input, with renderer) ([]object, error) {
	in.StandIns = render.ForComparing
	objects, random, err := with(ctx, in)
	if err != nil || !random {
		return objects, err
	}
	in.StandIns, in.Schema.Skip = render.ForContrast, true
	contrast, _, err := with(ctx, in)
	diff.MarkRandom(plain(objects), plain(contrast))
	return objects, err
}
