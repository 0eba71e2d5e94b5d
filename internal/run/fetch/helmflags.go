package fetch

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
)

// likeHelmUpgrade makes the run act as helm upgrade --install --wait does, with the flags in c.helmFlags.
// A path or a list is then one text, whatever newlines it holds.
func (c *Command) likeHelmUpgrade() (layers, error) {
	var l layers
	if file := c.values.files; file != "" && !strings.HasSuffix(file, "/") {
		l.files = []string{file}
	}
	l.set = []string{c.values.set}
	if c.chart.Repo != "" && !strings.Contains(c.chart.Chart, "://") {
		// What comes first is the alias that helm repo add would give the repository.
		if _, name, aliased := strings.Cut(c.chart.Chart, "/"); aliased {
			c.chart.Chart = path.Clean(name)
		}
	}
	c.behaviour.likeHelm, c.behaviour.always, c.behaviour.rollback = true, true, false

	var extra layers
	var atomic, skipCRDs bool
	fs := c.helmUpgradeFlags(&extra, &atomic, &skipCRDs)
	if err := parseWords(fs, c.helmFlags); err != nil {
		var supported []string
		fs.VisitAll(func(flag *pflag.Flag) { supported = append(supported, "--"+flag.Name) })
		return l, fmt.Errorf(
			"upgrade_extra_params: %w. It takes only these flags: %s",
			err, strings.Join(supported, " "),
		)
	}
	if atomic {
		c.behaviour.wait, c.behaviour.rollback, c.behaviour.uninstall = true, true, true
	}
	if skipCRDs {
		c.behaviour.crds = "skip"
	}
	extra.files, extra.set = append(l.files, extra.files...), append(l.set, extra.set...)
	return extra, nil
}

func (c *Command) helmUpgradeFlags(extra *layers, atomic, skipCRDs *bool) *pflag.FlagSet {
	fs := pflag.NewFlagSet("helm upgrade", pflag.ContinueOnError)
	fs.SetOutput(io.Discard)
	fs.StringSliceVarP(&extra.files, "values", "f", nil, "")
	for name, lists := range map[string]*[]string{
		"set": &extra.set, "set-string": &extra.setString, "set-json": &extra.setJSON, "set-file": &extra.setFile,
		"set-literal": &extra.literal,
	} {
		fs.StringArrayVar(lists, name, nil, "")
	}
	b := &c.behaviour
	for name, flag := range map[string]*bool{
		"atomic": atomic, "rollback-on-failure": atomic, "wait": &b.wait, "wait-for-jobs": &b.waitForJobs,
		"cleanup-on-fail":  &b.cleanUp,
		"create-namespace": &b.createNamespace, "force": &b.force, "no-hooks": &b.noHooks, "skip-crds": skipCRDs,
		"take-ownership": &b.takeOwn,
		"reuse-values":   &b.reuseValues, "reset-values": &b.resetValues, "reset-then-reuse-values": &b.resetThenReuse,
		"skip-schema-validation": &b.skipSchema, "disable-openapi-validation": &b.skipOpenAPI,
		"plain-http": &c.chart.PlainHTTP,
		// Missing dependencies are always fetched, and neither values nor notes are ever printed.
		"dependency-update": new(bool), "debug": new(bool), "hide-notes": new(bool),
	} {
		fs.BoolVar(flag, name, *flag, "")
	}
	fs.BoolFuncP("install", "i", "", func(value string) error {
		if value != "true" {
			return errors.New("a missing release is always installed")
		}
		return nil
	})
	fs.IntVar(&b.maxHistory, "history-max", b.maxHistory, "")
	fs.StringVar(&c.named.Timeout, "timeout", c.named.Timeout, "")
	fs.StringVarP(&c.named.Namespace, "namespace", "n", c.named.Namespace, "")
	if c.chart.Repo == "" {
		// Helm ignores it for a folder.
		fs.String("version", "", "")
	} else {
		fs.StringVar(&c.chart.Version, "version", c.chart.Version, "")
	}
	return fs
}

// parseWords splits text at white space outside quotes, and expands nothing.
func parseWords(fs *pflag.FlagSet, text string) error {
	words, err := shellquote.Split(text)
	if err != nil {
		return errors.New("a quote is not closed, or it ends with a backslash")
	}
	if err := fs.Parse(words); errors.Is(err, pflag.ErrHelp) {
		return errors.New("unknown flag: --help")
	} else if err != nil {
		return err
	}
	if fs.NArg() > 0 {
		return fmt.Errorf("%q is not a flag", fs.Arg(0))
	}
	return nil
}
