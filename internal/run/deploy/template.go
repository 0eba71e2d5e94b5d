package deploy

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// templateOptions are the flags of helm template.
type templateOptions struct {
	kubeVersion, apiVersions string
	includeCRDs, skipTests   bool

	// holdsSecrets is set by render if the manifest has a Secret, or was made with values from one.
	holdsSecrets bool
}

func (o *templateOptions) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.kubeVersion, "kube-version", "", "`version` of Kubernetes that a template sees")
	fs.StringVar(&o.apiVersions, "api-versions", "", "further `APIs` that a template sees, one to a line")
	fs.BoolVar(&o.includeCRDs, "include-crds", false, "begin the manifest with the chart's CRDs")
	fs.BoolVar(&o.skipTests, "skip-tests", false, "leave the chart's tests out of the manifest")
}

// render returns the manifest and the hooks, laid out as helm template does. Nothing in it is masked.
func (o *templateOptions) render(ctx context.Context, s *step.Step) (string, error) {
	in, err := o.input(s)
	if err != nil {
		return "", err
	}
	output, err := render.Render(ctx, in)
	if err != nil {
		return "", fmt.Errorf("chart %s does not render: %w", s.Report.Chart, err)
	}
	var text bytes.Buffer
	if o.includeCRDs {
		for _, crd := range output.CRDs {
			if err := (manifest.Document{Content: crd.Object}).Append(&text); err != nil {
				return "", err
			}
		}
	}
	text.WriteString(strings.TrimSpace(output.Manifest) + "\n")
	for _, hook := range output.Hooks {
		if !o.skipTests || !render.IsTest(hook) {
			fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", hook.Path, hook.Manifest)
		}
	}
	objects, err := manifest.Objects(text.String())
	if err != nil {
		return "", fmt.Errorf("reading the output of chart %s: %w", s.Report.Chart, err)
	}
	for _, object := range objects {
		o.holdsSecrets = o.holdsSecrets || object.GetKind() == "Secret"
	}
	s.Log.Infof("rendered", "%d objects", len(objects))
	return text.String(), nil
}

func (o *templateOptions) input(s *step.Step) (render.Input, error) {
	target := releaseref.TargetOf(s.Release)
	in := render.Input{
		Name:      target.Name,
		Namespace: target.Namespace,
		EnableDNS: s.Policy.AllowDNSLookups,
		Schema: render.SchemaOptions{
			Skip: s.Release.GetInstall().DisableSchemaValidation, Mirrors: s.Policy.Mirrors,
			AllowRemote: s.Policy.AllowRemoteSchemas, AllowAdvice: s.AllowSchemasAdvice,
			SkipAdvice: s.Audience().Advise(action.SkipValidation),
		},
	}
	apis := strings.Fields(strings.ReplaceAll(o.apiVersions, ",", " "))
	var err error
	if in.Capabilities, err = render.HelmDefaults(strings.TrimSpace(o.kubeVersion), apis); err != nil {
		return in, fmt.Errorf("the parameter kube-version is %q, but must be a version such as 1.34.0", o.kubeVersion)
	}
	var composed values.Composed
	if err := s.Work.ReadJSON(workdir.Values, &composed); err != nil {
		return in, err
	}
	s.Redact(composed.Secrets...)
	o.holdsSecrets = composed.FromSecret
	archive, err := s.Work.Read(workdir.Chart)
	if err != nil {
		return in, err
	}
	in.Values = composed.Values
	if in.Chart, err = charts.FromArchive(archive); err == nil && in.Chart.Metadata.Type == "library" {
		err = fmt.Errorf(
			"chart %s is a library, which makes no objects: give a chart that depends on it",
			s.Report.Chart,
		)
	}
	return in, err
}
