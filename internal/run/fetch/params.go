package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/run/fetch/chartref"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/run/workspace"
	"github.com/helmrun/helmrun/internal/source"
)

// What a run that is begun with parameters goes on to do.
const (
	purposeDeploy      = "deploy"
	purposeHelmUpgrade = "helm-upgrade"
	purposeDiff        = "diff"
	purposeTemplate    = "template"
	purposeVerify      = "verify"
)

var purposes = []string{purposeDeploy, purposeHelmUpgrade, purposeDiff, purposeTemplate, purposeVerify}

// tektonCredentials is where Tekton writes those of the service account, whatever the home folder.
const tektonCredentials = "/tekton/creds"

// Command is the step as a binary: it fetches for a HelmRelease or, given a purpose, for parameters.
type Command struct {
	Options

	purpose   string
	named     step.Named
	chart     chartref.Chart
	values    valueParams
	behaviour behaviour
	check     checkParams
	helmFlags string
	flags     *pflag.FlagSet
}

// AddFlags defines the flags of both ways.
func (c *Command) AddFlags(fs *pflag.FlagSet) {
	c.flags = fs
	c.Options.AddFlags(fs)
	fs.Lookup("helmrelease").Usage = "the HelmRelease, as `namespace/name`; without one, " +
		"give --purpose and the flags after it"
	fs.StringVar(&c.purpose, "purpose", "", "`what` the later steps do: "+strings.Join(purposes, ", "))
	fs.StringVar(&c.chart.Repo, "repo", "",
		"`URL` of a Helm repository, a registry or a Git repository; without one, the chart is in --source-dir")
	fs.StringVar(&c.chart.Chart, "chart", "", "the chart's `name`, or its path in Git or --source-dir")
	fs.StringVar(&c.chart.Version, "version", "", "`version` or range; for Git, a branch, tag or commit")
	fs.StringVar(&c.chart.Digest, "digest", "", "`digest` that the chart must have")
	fs.BoolVar(&c.chart.PlainHTTP, "plain-http", false, "reach a registry without TLS")
	fs.StringVar(&c.chart.Issuer, "keyless-issuer", "", "`pattern` for the whole issuer of a keyless signature")
	fs.StringVar(&c.chart.Subject, "keyless-subject", "", "`pattern` for the whole subject of a keyless signature")
	folder := func(dir *workspace.Dir, name, holds string) {
		dir.Name = name
		fs.StringVar(&dir.Path, name+"-dir", "", "`folder` with "+holds)
	}
	folder(&c.chart.Source, "source", "a chart or values files")
	folder(&c.chart.Credentials, "credentials", "credentials for the chart's source")
	folder(&c.chart.CA, "ca", "certificates for the chart's source")
	folder(&c.chart.Keys, "keys", "public keys that the chart must be signed by")
	folder(&c.values.secret, "secret-values", "values files whose content is masked")
	folder(&c.check.credentials, "metric-credentials", "credentials for the server of --metric-check")
	fs.StringVar(&c.check.spec, "metric-check", "",
		"the spec of a MetricCheck that a new revision must pass, as `YAML`")
	c.named.AddFlags(fs)
	c.named.AddDeleteFlag(fs)
	fs.StringVar(&c.named.StartEmpty, "start-empty", "",
		"`claims` that an upgrade may leave behind, to start on empty ones: Kind/name with commas between, or *")
	fs.StringVar(&c.named.Recreate, "recreate", "",
		"`objects` to delete and create again if an immutable field changes: Kind/name with commas between, or *")
	fs.StringVar(&c.named.Preflight, "preflight", "",
		"what a refused dry run does: the `mode` enforce, the default, stops the run, and warn goes on")
	fs.BoolVar(&c.IgnoreOwner, "ignore-owner", false, "deploy the release even if a HelmRelease owns it")
	c.values.addFlags(fs)
	c.behaviour.addFlags(fs)
	fs.StringVar(&c.helmFlags, "helm-flags", "", "`flags` of helm upgrade, for the purpose helm-upgrade")
}

// Run is the step.
func (c *Command) Run(ctx context.Context, s *step.Step) error {
	switch {
	case c.purpose == "":
		return c.Options.Run(ctx, s)
	case !slices.Contains(purposes, c.purpose):
		return fmt.Errorf("the parameter purpose is %q, but must be one of %s", c.purpose, strings.Join(purposes, ", "))
	case c.HelmRelease != "":
		return errors.New("--helmrelease and --purpose exclude each other")
	case c.helmFlags != "" && c.purpose != purposeHelmUpgrade:
		return errors.New("the parameter helm-flags needs the purpose helm-upgrade")
	}
	s.RestoreText(ctx, c.flags)
	layers := c.values.layers()
	if c.purpose == purposeHelmUpgrade {
		var err error
		if layers, err = c.likeHelmUpgrade(); err != nil {
			return err
		}
	}
	deploys := c.purpose == purposeDeploy || c.purpose == purposeHelmUpgrade
	if deploys {
		s.OwnerCheck = &workdir.OwnerCheck{IgnoreAll: c.IgnoreOwner}
	}
	if err := c.LoadNamed(ctx, s, c.named, workdir.TaskParams{ReadOnly: !deploys}); err != nil {
		return err
	}
	if err := c.behaviour.apply(s.Release); err != nil {
		return err
	}
	c.chart.Homes, c.chart.Timeout, c.chart.Redact = []string{
		tektonCredentials,
	}, s.Release.GetTimeout().Duration, s.Redact
	if home, err := os.UserHomeDir(); err == nil {
		c.chart.Homes = append(c.chart.Homes, home)
	}
	opts := source.Under(s.Policy, c.Limits)
	opts.RequireVerified = opts.RequireVerified || c.purpose == purposeVerify
	got, err := c.chart.Fetch(ctx, opts)
	if err != nil {
		return err
	}
	defer got.Close()
	if err := keep(s, got.Chart, got.Archive); err != nil || c.purpose == purposeVerify {
		return err
	}
	if s.Release.Name == "" {
		if err := s.NameRelease(ctx, got.Name); err != nil {
			return fmt.Errorf("the parameter release is empty, so the chart's name is used: %w", err)
		}
	}
	if err := c.check.keep(s); err != nil {
		return err
	}
	composed, err := c.values.compose(layers, got.Files)
	if err != nil {
		return err
	}
	s.Redact(composed.Secrets...)
	s.TaskParams.KeepValues = c.behaviour.keepsValues(len(composed.Values) == 0)
	return s.Work.WriteJSON(workdir.Values, composed)
}
