package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/manifest"
)

// RenderOptions says what Render returns.
type RenderOptions struct {
	// Since, if it has a Tree, keeps only the releases that a change since then can affect.
	Since       Location
	ShowSecrets bool
}

// Rendered is one release.
type Rendered struct {
	client.ObjectKey
	// YAML has a separator before each object.
	YAML   []byte
	Images []string
}

// Render returns the releases that could be rendered, by namespace and name. Close tells of the others.
func (s *Session) Render(ctx context.Context, at Location, opts RenderOptions) ([]*Rendered, error) {
	var base, head *side
	var err error
	if opts.Since.Tree == nil {
		head, err = s.walk(ctx, at)
	} else {
		base, head, err = s.walkBoth(ctx, opts.Since, at)
	}
	if err != nil {
		return nil, err
	}
	s.report(head)
	return each(ctx, s.choose(head), func(key client.ObjectKey) *Rendered {
		j := s.prepare(ctx, head, key)
		if base != nil && same(ctx, s.prepare(ctx, base, key), j) {
			return nil
		}
		j.warn()
		rendered, err := j.rendered(ctx, opts.ShowSecrets)
		if j.fail(err) {
			return nil
		}
		return rendered
	})
}

func (j *job) rendered(ctx context.Context, showSecrets bool) (*Rendered, error) {
	if err := j.fetch(ctx); err != nil {
		return nil, err
	}
	s, rendered := j.session, &Rendered{ObjectKey: j.shown()}
	// Not even a key in the cache is made from a Secret's value.
	if showSecrets || j.secrets != nil {
		return rendered, j.renderInto(ctx, rendered, showSecrets)
	}
	key := digest("render", j.chart.digest, j.inputs(), s.opts.KubeVersion, s.opts.APIVersions,
		s.opts.SkipSchemaValidation, s.opts.AllowRemoteSchemas, s.opts.Mirrors)
	if entry, ok := s.cache.Get(key); ok {
		images, text, _ := bytes.Cut(entry, []byte("\n"))
		rendered.YAML = text
		return rendered, json.Unmarshal(images, &rendered.Images)
	}
	if err := j.renderInto(ctx, rendered, false); err != nil {
		return nil, err
	}
	images, err := json.Marshal(rendered.Images)
	s.cache.Put(key, append(append(images, '\n'), rendered.YAML...))
	return rendered, err
}

func (j *job) renderInto(ctx context.Context, into *Rendered, showSecrets bool) error {
	in, err := j.input()
	if err != nil {
		return err
	}
	in.StandIns = render.ForPrinting
	with := j.renderWiped
	if showSecrets {
		with = j.render
	}
	objects, random, err := with(ctx, in)
	if err != nil {
		return err
	}
	if random && showSecrets {
		j.session.warnf("%s", j.say("the chart's random values and keys are stand-ins, which anyone can compute. "+
			"Don't apply this output"))
	}
	if !in.IncludeCRDs {
		objects = slices.DeleteFunc(objects, object.inCRDs)
	}
	var text bytes.Buffer
	for _, o := range objects {
		// A file's name is the chart's to choose, and must not end the comment.
		template := strings.Join(strings.Fields(o.template), " ")
		if err := (manifest.Document{Source: template, Content: o.Object}).Append(&text); err != nil {
			return err
		}
	}
	into.YAML, into.Images = text.Bytes(), imagesOf(objects)
	return nil
}
