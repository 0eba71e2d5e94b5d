package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

func (a *app) owner() *cobra.Command {
	var output format
	command := &cobra.Command{
		Use:   "owner KIND/NAME",
		Short: "Find the HelmRelease that an object comes from",
		Long: "Find the HelmRelease that an object comes from, following owner references up from a pod or " +
			"any other object.",
		Example: "  helmrun owner pod/web-7d9c-x2k -n shop",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 && len(args) != 2 {
				return errors.New("owner takes one object, as in deployment/web")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			return a.runOwner(command.Context(), strings.Join(args, "/"), output)
		},
	}
	output.addFlag(command.Flags())
	return command
}

func (a *app) runOwner(ctx context.Context, argument string, output format) error {
	kindName, name, _ := strings.Cut(argument, "/")
	if kindName == "" || name == "" || len(rest.IsValidPathSegmentName(name)) > 0 {
		return badInput("%q is not KIND/NAME. Write it like deployment/web, and give its namespace with -n", argument)
	}
	cluster, err := a.connect()
	if err != nil {
		return err
	}
	kind, err := kindOf(cluster, kindName)
	if meta.IsNoMatchError(err) {
		return badInput("the cluster has no kind %q. To list its kinds: kubectl api-resources", kindName)
	} else if err != nil {
		return fmt.Errorf("looking up the kind %q: %w", kindName, err)
	}
	object := describe.Object{
		APIVersion: kind.GroupVersion().String(),
		Kind:       kind.Kind,
		Namespace:  a.defaultNamespace(),
		Name:       name,
	}
	owner, err := describe.OwnerOf(ctx, cluster.Client, object)
	switch {
	case apierrors.IsNotFound(err):
		return badInput("%w. Check its name, and give its namespace with -n", err)
	case err != nil:
		return err
	case output.structured():
		return output.write(a.Out, owner)
	}
	owner.Print(console.New(a.Out))
	return nil
}

// kindOf reads a kind as kubectl does: Deployment, deployments, deploy, deployment.apps or deployments.v1.apps.
func kindOf(cluster *kube.Cluster, text string) (schema.GroupVersionKind, error) {
	direct, err := discovery.NewDiscoveryClientForConfigAndClient(cluster.Config, cluster.HTTP)
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	cached := memory.NewMemCacheClient(direct)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	versioned, resource := schema.ParseResourceArg(strings.ToLower(text))
	if versioned != nil {
		if kind, err := mapper.KindFor(*versioned); err == nil {
			return kind, nil
		}
	}
	return mapper.KindFor(resource.WithVersion(""))
}
