// Command demo installs and upgrades examples/hello, and shows each thing that happens.
package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

type options struct {
	bare, keep         bool
	namespace, helmrun string
}

func main() {
	var o options
	pflag.BoolVar(&o.bare, "bare", false, "use a bare API server even if this machine can run pods")
	pflag.BoolVar(&o.keep, "keep", false, "keep a bare API server running until interrupted")
	pflag.StringVar(&o.namespace, "namespace", "demo", "the `namespace` to install into")
	pflag.StringVar(&o.helmrun, "helmrun", helmrun, "the helmrun `program`, from the top of the checkout")
	pflag.Parse()
	rig.Main("demo", func(ctx context.Context) error { return o.run(ctx, os.Stdout) })
}

func (o options) run(ctx context.Context, out io.Writer) error {
	root, err := toolbox.Root()
	if err != nil {
		return err
	}
	kubectlPath, err := toolbox.Path(ctx, toolbox.Kubectl)
	if err != nil {
		return err
	}
	t := &terminal{
		Console: console.New(out), out: out, dir: root,
		programs: map[string]string{kubectl: kubectlPath, helmrun: o.helmrun},
	}
	var s *stage
	switch unable := sandbox.CanRunPods(); {
	case o.bare:
		s, err = bareStage(ctx, t, o, "you asked for none")
	case unable != nil:
		s, err = bareStage(ctx, t, o, unable.Error())
	default:
		s, err = sandboxStage(ctx, t, o)
	}
	if err != nil {
		return err
	}
	defer s.close()
	return s.play(ctx)
}
