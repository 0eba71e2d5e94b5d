package action

import (
	"bytes"
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/helm/postrender"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// SkipValidation says how to do without the chart's schema.
var SkipValidation = failure.Hint{Text: render.DefaultSkipAdvice, TaskText: "set the parameter skip-schema-validation"}

func (r Release) postRenderer() *postrender.Renderer {
	if r.Audience == failure.TaskUser || r.unmanaged {
		return postrender.WithoutOrigin(r.Object)
	}
	return postrender.New(r.Object)
}

// renderInput returns what Helm would render the revision after history with.
// For an upgrade it also returns the record that Helm starts from.
func (r Release) renderInput(
	ctx context.Context, in Input, history decide.History,
) (input render.Input, current *helmrelease.Release, err error) {
	install, upgrade := r.Object.GetInstall(), r.Object.GetUpgrade()
	input = render.Input{
		Values: copyValues(in.Values.Values),
		Name:   r.Target.Name, Namespace: r.Target.Namespace, Revision: 1,
		Cluster:   r.Cluster.Config,
		OnLookup:  func(object *unstructured.Unstructured) { r.redactSecret(object) },
		EnableDNS: r.Policy.AllowDNSLookups,
		Schema: render.SchemaOptions{
			Skip: install.DisableSchemaValidation, Mirrors: r.Policy.Mirrors,
			AllowRemote: r.Policy.AllowRemoteSchemas, AllowAdvice: r.AllowSchemasAdvice,
			SkipAdvice: r.Audience.Advise(SkipValidation),
		},
		IncludeCRDs:  installCRDs(install) != helmv2.Skip,
		PostRenderer: r.postRenderer(),
	}
	if input.Chart, err = in.load(); err != nil {
		return input, nil, err
	}
	if input.Capabilities, err = r.capabilities(); err != nil || !history.Installed() {
		return input, nil, err
	}
	if current, err = r.record(ctx, history.Base().Number); err != nil {
		return input, nil, err
	}
	input.IsUpgrade, input.Revision, input.Namespace = true, history.Last().Number+1, current.Namespace
	input.Schema.Skip, input.IncludeCRDs = upgrade.DisableSchemaValidation, upgrade.CRDs != helmv2.Skip
	if upgrade.PreserveValues {
		err = input.PreserveValues(current.Chart, current.Config)
	}
	return input, current, err
}

// render renders the chart. A slow render gives way when the run is asked to.
func (r Release) render(ctx context.Context, input render.Input) (output *render.Output, err error) {
	err = r.preemptibly(ctx, func(ctx context.Context) error {
		output, err = render.Render(ctx, input)
		return err
	})
	return output, err
}

// Preempted says whether err is that of a render that gave way.
func Preempted(err error) bool { return errors.Is(err, errPreempted) }

// fixedManifest is a Helm post-renderer that replaces whatever it is given.
type fixedManifest string

func (m fixedManifest) Run(*bytes.Buffer) (*bytes.Buffer, error) {
	return bytes.NewBufferString(string(m)), nil
}
