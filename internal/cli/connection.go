package cli

import (
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// connection holds kubectl's flags for choosing a cluster and a namespace.
type connection struct {
	kubeconfig, context, namespace string
}

func (c *connection) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `file`; by default $KUBECONFIG, or ~/.kube/config")
	fs.StringVar(&c.context, "context", "", "`name` of the kubeconfig's context to use")
	fs.StringVarP(&c.namespace, "namespace", "n", "", "`namespace` of the HelmReleases; by default the context's")
}

func (c *connection) config() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		rules,
		&clientcmd.ConfigOverrides{CurrentContext: c.context},
	)
}

// connect sends no request.
func (c *connection) connect() (*kube.Cluster, error) {
	config, err := c.config().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, badInput("found no cluster to connect to. Set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, badInput("reading the kubeconfig: %w", err)
	}
	return kube.New(config)
}

// defaultNamespace leaves a kubeconfig's faults for connect to report.
func (c *connection) defaultNamespace() string {
	if c.namespace != "" {
		return c.namespace
	}
	if namespace, _, err := c.config().Namespace(); err == nil {
		return namespace
	}
	return "default"
}

// key reads NAME, or NAMESPACE/NAME as messages write it.
func (c *connection) key(name string) (client.ObjectKey, error) {
	key := client.ObjectKey{Name: name}
	if namespace, rest, qualified := strings.Cut(name, "/"); !qualified {
		key.Namespace = c.defaultNamespace()
	} else if key.Namespace, key.Name = namespace, rest; c.namespace != "" && c.namespace != namespace {
		return key, badInput(
			"%s is in namespace %s, but --namespace is %s. Give just the name",
			name, namespace, c.namespace,
		)
	}
	if len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return key, badInput(
			"%q can't be a HelmRelease: namespaces and names have only lower-case letters, digits, dashes and dots",
			key,
		)
	}
	return key, nil
}

// release connects, and reads the HelmRelease that an argument names.
func (c *connection) release(ctx context.Context, name string) (*kube.Cluster, *helmv2.HelmRelease, error) {
	key, err := c.key(name)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := c.connect()
	if err != nil {
		return nil, nil, err
	}
	hr := &helmv2.HelmRelease{}
	switch err := cluster.Client.Get(ctx, key, hr); {
	case meta.IsNoMatchError(err):
		return nil, nil, errNoCRD
	case apierrors.IsNotFound(err):
		return nil, nil, badInput(
			"there is no HelmRelease %s in namespace %s. To list them all: helmrun status -A",
			key.Name, key.Namespace,
		)
	case err != nil:
		return nil, nil, fmt.Errorf("reading HelmRelease %s: %w", key, err)
	}
	return cluster, hr, nil
}

var errNoCRD = fmt.Errorf(
	"this cluster does not serve HelmReleases of %s. Install helmrun in it, or choose another with --context. "+
		"What helmrun apply has installed is shown by helm list",
	helmv2.GroupVersion,
)

// selection holds the flags that choose among HelmReleases.
type selection struct {
	all      bool
	selector string
}

func (s *selection) addFlags(fs *pflag.FlagSet) {
	fs.BoolVarP(&s.all, "all-namespaces", "A", false, "take the HelmReleases of every namespace")
	fs.StringVarP(&s.selector, "selector", "l", "", "take only the HelmReleases whose labels match this `selector`")
}

// check refuses a name beside the flags.
func (s selection) check(args []string) error {
	if len(args) > 0 && (s.all || s.selector != "") {
		return badInput("a name can't be combined with --all-namespaces or --selector. Give its namespace with -n")
	}
	return nil
}

// nameOrFlags checks the arguments of a command that must be told which HelmReleases to take.
func (s *selection) nameOrFlags(command *cobra.Command, args []string) error {
	if len(args) == 0 && (s.all || s.selector != "") {
		return nil
	} else if err := oneName(command, args); err != nil {
		return fmt.Errorf("%w. For several, use --all-namespaces or --selector", err)
	}
	return s.check(args)
}

// releases connects, and lists the selected HelmReleases by namespace and name.
func (a *app) releases(ctx context.Context, s selection) (*kube.Cluster, []helmv2.HelmRelease, error) {
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return nil, nil, badInput("--selector: %w", err)
	}
	cluster, err := a.connect()
	if err != nil {
		return nil, nil, err
	}
	namespace, where := "", "any namespace"
	if !s.all {
		namespace = a.defaultNamespace()
		where = "namespace " + namespace
	}
	var list helmv2.HelmReleaseList
	switch err := cluster.Client.List(ctx, &list, client.InNamespace(namespace),
		client.MatchingLabelsSelector{Selector: selector}); {
	case meta.IsNoMatchError(err):
		return nil, nil, errNoCRD
	case err != nil:
		return nil, nil, fmt.Errorf("listing HelmReleases: %w", err)
	case len(list.Items) == 0:
		a.notef("Found no HelmReleases in %s", where)
	}
	return cluster, list.Items, nil
}

func addHelmrunNamespace(fs *pflag.FlagSet, namespace *string) {
	fs.StringVar(namespace, "helmrun-namespace", names.Namespace, "`namespace` in which helmrun is installed")
}
