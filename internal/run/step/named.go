package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/run/workspace"
)

const (
	defaultTimeout = 5 * time.Minute
	// defaultHistory is the Helm CLI's.
	defaultHistory = 10
)

// Named says which release a run is for, where no HelmRelease does.
type Named struct {
	Release, Namespace string
	// Timeout is a duration, or empty for the default.
	Timeout       string
	KubeConfigDir string
	// These stand for the annotations of those names.
	AllowDelete, StartEmpty, Recreate, Preflight string
}

// AddFlags defines the flags that name the release.
func (n *Named) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&n.Release, "release", "", "`name` of a release that has no HelmRelease")
	fs.StringVar(&n.Namespace, "namespace", "",
		"that release's `namespace`; by default, that of the kubeconfig or the pod")
	fs.StringVar(&n.Timeout, "timeout", "", "`duration` that each action on that release may take (default 5m)")
	fs.StringVar(&n.KubeConfigDir, "kubeconfig-dir", "", "`folder` with the kubeconfig of that release's cluster")
}

// AddDeleteFlag defines the flag of a step that may lead to a deletion.
func (n *Named) AddDeleteFlag(fs *pflag.FlagSet) {
	fs.StringVar(&n.AllowDelete, "allow-delete", "",
		"`objects` of that release that may be deleted though they hold data: Kind/name with commas between, or *")
}

// LoadEither is Load or LoadNamed, whichever the run was given a subject for.
func (o ReleaseRef) LoadEither(ctx context.Context, s *Step, n Named) error {
	switch named := strings.TrimSpace(n.Release) != ""; {
	case o.HelmRelease != "" && n != Named{}:
		return errors.New(
			"the parameter helmrelease can't be combined with release, namespace, timeout or a kubeconfig, " +
				"nor with allow-delete: the HelmRelease says all that",
		)
	case named:
		// A rollback or an uninstall is allowed on a suspended HelmRelease, so it is allowed on its release too.
		s.OwnerCheck = &workdir.OwnerCheck{IgnoreSuspended: true}
		return o.LoadNamed(ctx, s, n, workdir.TaskParams{})
	case o.HelmRelease == "" && o.Standalone == nil:
		return errors.New(
			"the parameters helmrelease and release are both empty: give a HelmRelease as namespace/name, " +
				"or a release's name",
		)
	}
	return o.Load(ctx, s)
}

// LoadNamed puts a HelmRelease that stands for n into the step's state, with the policy.
// If n has no release's name yet, the step must go on to call NameRelease.
func (o ReleaseRef) LoadNamed(ctx context.Context, s *Step, n Named, given workdir.TaskParams) error {
	timeout, err := time.ParseDuration(cmp.Or(strings.TrimSpace(n.Timeout), defaultTimeout.String()))
	if err != nil || timeout <= 0 {
		return fmt.Errorf("the parameter timeout is %q, but must be a duration such as 90s or 10m", n.Timeout)
	}
	hr := &helmv2.HelmRelease{}
	hr.Annotations = map[string]string{
		names.AllowDeleteAnnotation: n.AllowDelete,
		names.StartEmptyAnnotation:  n.StartEmpty,
		names.RecreateAnnotation:    n.Recreate,
		names.PreflightAnnotation:   n.Preflight,
	}
	if err := protect.CheckAnnotations(hr, failure.TaskUser); err != nil {
		return err
	}
	hr.Spec.Timeout, hr.Spec.MaxHistory = &metav1.Duration{Duration: timeout}, new(defaultHistory)
	home, _ := s.Home.Account()
	if n.KubeConfigDir != "" {
		var namespace string
		if given.KubeConfig, namespace, err = readKubeConfig(
			workspace.Dir{Name: "kubeconfig", Path: n.KubeConfigDir},
		); err != nil {
			return err
		}
		home.Namespace = cmp.Or(namespace, home.Namespace)
		// This says that the cluster is another. The kubeconfig itself is in TaskParams.
		hr.Spec.KubeConfig = &meta.KubeConfigReference{}
	}
	hr.Namespace = cmp.Or(strings.TrimSpace(n.Namespace), home.Namespace, metav1.NamespaceDefault)
	if len(validation.IsDNS1123Label(hr.Namespace)) > 0 {
		return fmt.Errorf(
			"the namespace %q is not a valid name: use up to 63 lower-case letters, digits and dashes",
			hr.Namespace,
		)
	}
	hr.Spec.TargetNamespace = hr.Namespace

	pod, _ := s.Home.Pod()
	o.Standalone, o.Run, s.TaskParams = hr, cmp.Or(o.Run, pod.Name), &given
	if err := o.Load(ctx, s); err != nil {
		return err
	}
	s.Objects = targetHelmReleases{s}
	// Whoever names a release in a Task acts as that run's own ServiceAccount, with all that it may do.
	s.Policy.TrustedNamespaces = []string{"*"}
	if o.policyNamespace(s) == "" {
		// Outside helmrun's namespace, the kubeconfig and the pod belong to the same person.
		s.Policy.KubeConfig.AllowInsecureTLS = true
	}
	if name := strings.TrimSpace(n.Release); name != "" {
		return s.NameRelease(ctx, name)
	}
	return nil
}

// NameRelease completes LoadNamed. It refuses to change a release that a HelmRelease owns.
func (s *Step) NameRelease(ctx context.Context, name string) error {
	if len(name) > releaseref.MaxReleaseName || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf(
			"the release's name %q is not valid: use up to %d lower-case letters, digits and dashes",
			name, releaseref.MaxReleaseName,
		)
	}
	s.Release.Name, s.Release.Spec.ReleaseName = name, name
	return s.CheckOwner(ctx)
}

// readKubeConfig also returns the namespace of its current context.
func readKubeConfig(dir workspace.Dir) ([]byte, string, error) {
	files, err := dir.Files()
	if err != nil {
		return nil, "", err
	}
	candidates := []string{"kubeconfig", "config", "value", "value.yaml"}
	if len(files) == 1 {
		candidates = slices.Collect(maps.Keys(files))
	}
	at := slices.IndexFunc(candidates, func(name string) bool { return len(files[name]) > 0 })
	if at < 0 {
		return nil, "", fmt.Errorf(
			"%s must hold one file that is not empty, or one named kubeconfig, config or value",
			dir,
		)
	}
	data, namespace := files[candidates[at]], ""
	// Whoever connects with it says what is wrong with it, in words that quote none of it.
	if config, err := clientcmd.Load(data); err == nil && config.Contexts[config.CurrentContext] != nil {
		namespace = config.Contexts[config.CurrentContext].Namespace
	}
	return data, namespace, nil
}
