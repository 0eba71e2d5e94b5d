package step

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/unknownfields"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// ReleaseRef says which HelmRelease a run is for. A run's first step takes it.
type ReleaseRef struct {
	// HelmRelease is namespace/name.
	HelmRelease string
	// Standalone takes the place of HelmRelease for a release that is not an object in the cluster.
	Standalone      *helmv2.HelmRelease
	Run             string
	PolicyNamespace string
	// Shard marks the controller that started the run, if that has a label selector.
	Shard string
	// AllowRemoteSchemas stands for the policy's field of that name in a run that no policy binds.
	AllowRemoteSchemas bool
	// Record is the run's ReleaseRun, where the caller has it at hand.
	Record *v1alpha1.ReleaseRun
	// FromCommand says that the helmrun command carries out the run, as its user.
	FromCommand bool
	// OnlyWaits marks a Task that only waits for approval. It adds to the run's ReleaseRun, but makes none.
	OnlyWaits bool
	// Fields is the caller's checker, if it has one, which spares the run the requests that it has already made.
	Fields *unknownfields.Checker
}

// AddFlags defines the flags that name the subject.
func (o *ReleaseRef) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.HelmRelease, "helmrelease", "", "the HelmRelease, as `namespace/name` (required)")
	fs.StringVar(&o.Run, "run", "", "`name` of the run, by which the controller and the lock know it")
	fs.StringVar(&o.PolicyNamespace, "policy-namespace", "",
		"`namespace` of the policy to obey; in helmrun's own namespace, that one by default")
	fs.StringVar(&o.Shard, "shard", "",
		"`mark` of the controller that started the run, by which clean-up knows its releases")
}

// Load reads the HelmRelease and the policy into the step's state.
func (o ReleaseRef) Load(ctx context.Context, s *Step) error {
	s.State.Run, s.Began, s.Policy = o.Run, time.Now(), policy.Default()
	if o.Standalone != nil {
		s.Release, s.Standalone = o.Standalone.DeepCopy(), true
	} else {
		namespace, name, _ := strings.Cut(o.HelmRelease, "/")
		if namespace == "" || name == "" {
			return fmt.Errorf("the parameter helmrelease is %q, but must be namespace/name", o.HelmRelease)
		}
		hr := &helmv2.HelmRelease{}
		if err := s.Objects.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, hr); err != nil {
			return fmt.Errorf("reading HelmRelease %s: %w", o.HelmRelease, err)
		}
		hr.ManagedFields = nil
		s.Release = hr
		o.openRecord(ctx, s)
	}
	var (
		inHomeCluster = !s.Standalone && s.Release.Spec.KubeConfig == nil
		clusterID     string
		identifying   sync.WaitGroup
	)
	defer identifying.Wait()
	if inHomeCluster {
		// A run that may not read this deploys all the same, and clean-up leaves its release alone.
		identifying.Go(func() { clusterID, _ = s.Home.ID(ctx) })
	}
	if namespace := o.policyNamespace(s); namespace != "" {
		var err error
		if s.Policy, err = policy.Load(ctx, s.Home.Client, namespace); err != nil {
			return err
		}
	} else if s.TaskParams == nil || !s.TaskParams.ReadOnly && s.TaskParams.KubeConfig == nil {
		// The policy does not bind this run, but what it says holds data does so all the same.
		operator, err := policy.LoadIfReadable(ctx, s.Home.Client, names.Namespace)
		if err != nil {
			return err
		}
		s.Policy.ProtectedKinds = operator.ProtectedKinds
	}
	if o.policyNamespace(s) == "" {
		s.Policy.AllowRemoteSchemas, s.AllowSchemasAdvice = o.AllowRemoteSchemas, o.allowSchemasAdvice(s)
	}
	if identifying.Wait(); inHomeCluster {
		s.Origin = decide.Origin{
			Cluster: clusterID,
			Shard:   o.Shard,
			Account: names.LabelValue(cmp.Or(s.Release.Spec.ServiceAccountName, s.Policy.DefaultServiceAccount)),
		}
	}
	s.Origin.UnrecordedRun = s.unrecordedRun()
	fields := cmp.Or(o.Fields, unknownfields.NewChecker(s.Home))
	s.Objects = fields.CheckingSources(s.Objects)
	return fields.Check(ctx, s.Release)
}

func (o ReleaseRef) allowSchemasAdvice(s *Step) string {
	if fromFiles := o.Standalone != nil && s.TaskParams == nil; fromFiles {
		return "pass --allow-remote-schemas"
	}
	return "set the parameter allow-remote-schemas"
}

// policyNamespace is empty if no policy binds the run.
func (o ReleaseRef) policyNamespace(s *Step) string {
	if account, ok := s.Home.Account(); o.PolicyNamespace == "" && ok &&
		(account.Namespace == names.Namespace || account.Name == names.RunnerAccount) {
		return account.Namespace
	}
	return o.PolicyNamespace
}
