package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/release/decide"
)

func (c *checker) server(context.Context) error {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(c.Cluster.Config, c.Cluster.HTTP)
	if err != nil {
		return err
	}
	info, err := server.ServerVersion()
	if err != nil {
		return err
	}
	wanted, err := install.KubeVersion()
	if err != nil {
		return err
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return err
	}
	if found, err := semver.NewVersion(info.GitVersion); err == nil && !constraint.Check(found) {
		c.fail("Upgrade the cluster", "Kubernetes is %s, and helmrun needs %s", info.GitVersion, wanted)
	}
	c.otherwise("Kubernetes %s at %s", info.GitVersion, c.Cluster.Config.Host)
	return nil
}

func (c *checker) crds(ctx context.Context) error {
	crds, err := install.CRDs()
	if err != nil {
		return err
	}
	var missing []string
	others := 0
	for _, crd := range crds {
		stored := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions,
			func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })]
		live, err := c.Metadata(ctx, install.CRDKind, "", crd.Name)
		if err != nil {
			return err
		}
		served, err := c.Serves(
			schema.GroupVersionKind{Group: crd.Spec.Group, Version: stored.Name, Kind: crd.Spec.Names.Kind},
		)
		switch {
		case err != nil:
			return err
		case live == nil:
			missing = append(missing, crd.Name)
		case live.DeletionTimestamp != nil:
			c.fail("Save its objects now, and when it is gone: "+c.install(), "%s is being deleted", crd.Name)
		case !served && install.Ours(live):
			c.fail(c.install(), "%s does not serve %s", crd.Name, stored.Name)
		case !served:
			c.fail("Upgrade Flux, or whatever installed it", "%s does not serve %s", crd.Name, stored.Name)
		case !install.Ours(live):
			others++
		case c.Own != nil && install.Newer(c.Own.Version(), live.Labels[install.VersionLabel]):
			c.warn(
				c.install()+" --set crds.install=auto",
				"%s is that of helmrun %s, and would drop newer fields",
				crd.Name, live.Labels[install.VersionLabel],
			)
		}
	}
	if len(missing) > 0 {
		fix := c.install()
		if c.Own != nil {
			fix += " --set crds.install=auto"
		}
		c.fail(fix, "missing: %s", install.Some(missing))
	}
	if others > 0 {
		c.otherwise("all %d are served; %d of them are not helmrun's to upgrade", len(crds), others)
	}
	c.otherwise("all %d are served", len(crds))
	return nil
}

func (c *checker) controller(ctx context.Context) error {
	if c.Own == nil {
		c.fail(c.install(), "helmrun is not installed in namespace %s", c.Namespace)
		return nil
	}
	subject := fmt.Sprintf("Deployment %s/%s", c.Namespace, c.Own.Name)
	if c.Own.Stopped() {
		c.fail(c.install()+" --set controller.replicas=1", "%s is scaled to zero", subject)
	} else if why := c.Unready(ctx, c.Own.Deployment); why != "" {
		c.fail(
			fmt.Sprintf("See why: kubectl logs -n %s deployment/%s", c.Namespace, c.Own.Name),
			"%s is not ready: %s",
			subject, why,
		)
	}
	if err := c.release(ctx); err != nil {
		return err
	}
	c.otherwise("%s is ready, and serves %s", subject, c.Own.Scope)
	return nil
}

// release compares helmrun's own Helm release, if it has one, with what exists.
func (c *checker) release(ctx context.Context) error {
	last, _, err := c.Release().Records(ctx)
	if last == nil {
		return err
	}
	if last.State != decide.Deployed {
		c.warn(
			c.install(),
			"revision %d of Helm release %s/%s is %s: %s",
			last.Revision, last.Namespace, last.Name, last.State, last.Description,
		)
		return nil
	}
	objects, err := manifest.Objects(last.Manifest)
	if err != nil {
		return err
	}
	var missing []string
	for _, object := range objects {
		// CRDs and the catalog have checks of their own.
		if kind := object.GroupVersionKind(); kind == install.CRDKind ||
			slices.ContainsFunc(c.Engines, func(e install.Engine) bool { return e.Run.Group == kind.Group }) {
			continue
		}
		live, err := c.Metadata(ctx, object.GroupVersionKind(), object.GetNamespace(), object.GetName())
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		} else if live == nil {
			missing = append(missing, object.GetKind()+" "+object.GetName())
		}
	}
	if len(missing) > 0 {
		c.fail(c.install(), "deleted since helmrun was installed: %s", install.Some(missing))
	}
	return nil
}

func (c *checker) versions(ctx context.Context) error {
	installed := c.Own.Version()
	if install.Newer(installed, version.Version) {
		c.warn(
			"Use the command of that version",
			"the controller is %s, but this command is only %s",
			installed, version.Version,
		)
	} else if installed != version.Version {
		c.warn("To upgrade: "+c.install(), "the controller is %s, and this command is %s", installed, version.Version)
	}
	for _, engine := range c.Engines {
		objects, err := c.InstalledCatalog(ctx, engine)
		if err != nil {
			return err
		}
		var odd []string
		for _, object := range objects {
			if found := object.GetLabels()[install.VersionLabel]; found != installed {
				odd = append(odd, fmt.Sprintf("%s %s is %s", object.GetKind(), object.GetName(), found))
			}
		}
		if len(odd) > 0 {
			c.warn(c.install(), "the controller is %s, but %s", installed, install.Some(odd))
		}
	}
	c.otherwise("this command and the installation are both %s", installed)
	return nil
}
