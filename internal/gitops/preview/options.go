package preview

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/source"
)

// Options says how to read a repository and its sources, and what to render.
type Options struct {
	Walk    gitops.Options
	Mirrors mirror.List
	Limits  source.Limits
	// CacheDir is helmrun in the user's cache folder if empty.
	CacheDir string
	Offline  bool
	// Anonymous keeps every login and identity of the process from the repository's sources.
	Anonymous bool

	Filter               Filter
	KubeVersion          string
	APIVersions          []string
	SkipSchemaValidation bool
	AllowRemoteSchemas   bool
	MaxValues            int64
	// InTask says that the user sets these options as a Task's parameters, and not as flags.
	InTask bool
}

// turnOn tells the user how to set a boolean option.
func (o *Options) turnOn(option string) string {
	if o.InTask {
		return "set the parameter " + option
	}
	return "pass --" + option
}

// AddWalkFlags defines the flags of a command that renders nothing.
func (o *Options) AddWalkFlags(fs *pflag.FlagSet) {
	o.Walk.AddFlags(fs)
	fs.Var(&o.Mirrors, "mirror", "read what is under the URL FROM from under TO (repeatable)")
	fs.BoolVar(&o.Offline, "offline", false, "use only the cache, and no network")
	fs.StringVar(&o.CacheDir, "cache-dir", "", "`folder` of the cache; by default helmrun in the user's cache folder")
	o.Limits.AddFlags(fs)
}

// AddFlags defines the flags of a command that renders. The namespace's flag is the caller's to define.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	o.AddWalkFlags(fs)
	fs.StringSliceVar(
		&o.Filter.Names, "name", nil, "take only the HelmRelease with this `name` or namespace/name (repeatable)",
	)
	fs.StringVarP(
		&o.Filter.Selector, "selector", "l", "", "take only the HelmReleases whose labels match this `selector`",
	)
	fs.StringVar(
		&o.KubeVersion,
		"kube-version",
		"",
		"`version` of Kubernetes that charts see; by default "+render.DefaultKubeVersion,
	)
	fs.StringSliceVar(
		&o.APIVersions,
		"api-versions",
		nil,
		"`APIs` that charts see beside Kubernetes' own, as group/version or group/version/Kind",
	)
	fs.BoolVar(
		&o.SkipSchemaValidation, "skip-schema-validation", false, "don't check values against the charts' schemas",
	)
	fs.BoolVar(&o.AllowRemoteSchemas, "allow-remote-schemas", false,
		"let a chart's schema download what its $ref names")
	bytesize.Var(
		fs, &o.MaxValues, "max-values-size", values.DefaultLimit, "the most that a release's values may take up",
	)
}

// Filter chooses among HelmReleases. Its zero value takes all.
type Filter struct {
	// Names are NAME or NAMESPACE/NAME.
	Names     []string
	Namespace string
	Selector  string

	labels labels.Selector
}

func (f *Filter) parse() (err error) {
	if f.labels, err = labels.Parse(f.Selector); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	return nil
}

func (f *Filter) takesKey(key client.ObjectKey) bool {
	return (f.Namespace == "" || f.Namespace == key.Namespace) &&
		(len(f.Names) == 0 || slices.Contains(f.Names, key.Name) || slices.Contains(f.Names, key.String()))
}

// Takes says whether a HelmRelease passes.
func (f *Filter) Takes(hr client.Object) bool {
	return f.takesKey(client.ObjectKeyFromObject(hr)) && f.labels.Matches(labels.Set(hr.GetLabels()))
}

// unmatched returns the names that are no release's.
func (f *Filter) unmatched(keys []client.ObjectKey) []string {
	return slices.DeleteFunc(slices.Clone(f.Names), func(name string) bool {
		return slices.ContainsFunc(keys, func(key client.ObjectKey) bool {
			return name == key.Name || name == key.String()
		})
	})
}
