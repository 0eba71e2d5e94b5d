package check

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/platform/names"
)

func (c *checker) engines(ctx context.Context) error {
	if c.Own == nil {
		c.candidates()
		return nil
	}
	for i, name := range c.Own.Engines {
		before, about := len(c.findings), "the controller carries out its runs"
		if engine := c.Engine(name); engine != nil {
			if err := c.engine(ctx, *engine); err != nil {
				return err
			}
			about = fmt.Sprintf("%s is ready, and has helmrun's %ss", engine, engine.Pipeline.Kind)
		}
		if i == 0 {
			name += ", the default"
		}
		if len(c.findings) == before {
			c.add(OK, "", "%s: %s", name, about)
		}
		if c.Own.Engines[i] == names.TektonEngine {
			if err := c.sidecarWait(ctx, *c.Engine(names.TektonEngine)); err != nil {
				return err
			}
		}
	}
	return nil
}

// candidates says what an install would find.
func (c *checker) candidates() {
	for _, engine := range c.Engines {
		if engine.Present && engine.Obstacle != "" {
			c.warn(engine.Fix, "%s can't be used, as %s", engine, engine.Obstacle)
		} else if engine.Present {
			c.add(OK, "", "%s can be used", engine)
		}
	}
	c.otherwise("the cluster has neither Tekton Pipelines nor Argo Workflows, so only local can be used")
}

func (c *checker) engine(ctx context.Context, engine install.Engine) error {
	switch {
	case !engine.Present:
		c.fail(
			"Install it, or drop the engine: "+c.install()+" --engines ...",
			"the engine %s needs %s, which the cluster lacks",
			engine.Name, engine.Product,
		)
		return nil
	case engine.Controller == nil:
		c.warn(
			"If it doesn't run outside the cluster, install "+engine.Product+" again",
			"the cluster has the CRDs of %s, but its controller was not found",
			engine.Product,
		)
	default:
		why := c.Unready(ctx, engine.Controller)
		if why == "" && engine.Controller.Status.AvailableReplicas == 0 {
			why = "it is scaled to zero"
		}
		if why != "" {
			c.fail(
				fmt.Sprintf(
					"See why: kubectl describe deployment %s -n %s",
					engine.Controller.Name, engine.Controller.Namespace,
				),
				"the controller of %s is not ready: %s",
				engine,
				why,
			)
		}
	}
	if err := c.obstacle(ctx, engine); err != nil {
		return err
	}
	return c.catalog(ctx, engine)
}

func (c *checker) obstacle(ctx context.Context, engine install.Engine) error {
	if engine.OnlyIfRestricted {
		namespace, err := c.Metadata(ctx, corev1.SchemeGroupVersion.WithKind("Namespace"), "", c.Namespace)
		if err != nil || namespace == nil || namespace.Labels[install.PodSecurityLabel] != "restricted" {
			return err
		}
	}
	if engine.Obstacle != "" {
		c.fail(engine.Fix, "runs fail on %s, as %s", engine, engine.Obstacle)
	}
	return nil
}

// catalog fails for what the controller's own runs need, and warns of the rest.
func (c *checker) catalog(ctx context.Context, engine install.Engine) error {
	shipped, err := engine.Catalog()
	if err != nil {
		return err
	}
	var needed, others []string
	for _, object := range shipped {
		live, err := c.Metadata(ctx, object.GroupVersionKind(), c.Namespace, object.GetName())
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		} else if live != nil {
			continue
		}
		builtIn := names.IsBuiltInPipeline(object.GetName())
		if subject := object.GetKind() + " " + object.GetName(); builtIn && object.GetKind() == engine.Pipeline.Kind {
			needed = append(needed, subject)
		} else {
			others = append(others, subject)
		}
	}
	if len(needed) > 0 {
		c.fail(
			c.install(),
			"the engine %s lacks %s in namespace %s",
			engine.Name, strings.Join(needed, ", "), c.Namespace,
		)
	} else if len(others) > 0 {
		c.warn(c.install(), "the catalog in namespace %s lacks %s", c.Namespace, install.Some(others))
	}
	return nil
}
