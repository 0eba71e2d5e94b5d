package describe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// InspectOptions bound a look at a release.
type InspectOptions struct {
	// Timeout is for all of it. With none, nothing is looked at.
	Timeout time.Duration
	// ClusterOnly leaves out what an upgrade would delete, for which the chart is fetched.
	ClusterOnly bool
	// HelmrunNamespace is where the policy is read.
	HelmrunNamespace string
	Limits           source.Limits
	MaxValues        int64
}

// inspection is one look at a release, with the user's own rights.
type inspection struct {
	*Detail
	home    *kube.Cluster
	helm    action.Release
	history decide.History
	values  values.Composed
	mask    *redact.Masker
	// blind is why mask may not know all of the release's secrets.
	blind error
	// hasTimeoutFlag says that the user can choose to wait longer.
	hasTimeoutFlag bool
}

// Inspect adds what only the release's cluster and its chart can tell: health, drift, and what an upgrade would delete.
// It never fails. What it can't find out in time goes into Omissions.
func (d *Detail) Inspect(ctx context.Context, home *kube.Cluster, hr *helmv2.HelmRelease, opts InspectOptions) {
	everything, fromRecords := "Health, drift and what the next upgrade would delete are",
		"Drift and what the next upgrade would delete are"
	if opts.ClusterOnly {
		everything, fromRecords = "Health and drift are", "Drift is"
	}
	if opts.Timeout == 0 {
		d.Omissions = append(d.Omissions, everything+" left out, as --timeout is 0")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	in := &inspection{Detail: d, home: home, mask: redact.New(), hasTimeoutFlag: !opts.ClusterOnly}
	var err error
	if in.helm, err = reach(ctx, home, hr); err != nil {
		in.omit(everything, err)
		return
	}
	in.helm.Redact = in.mask.Add
	var unread, uncomposed error
	in.history, unread = in.firstContact(ctx)
	if unread != nil && hr.Spec.KubeConfig != nil && !apierrors.IsForbidden(unread) {
		in.omit(everything, unread)
		return
	}
	in.omit(fromRecords, unread)

	var (
		forecast  sync.WaitGroup
		deletions []Object
		unknown   error
	)
	if in.blind = unread; in.history.Installed() {
		in.values, uncomposed = in.helm.ComposeWithoutSources(ctx, home.Client, opts.MaxValues)
		former, err := in.helm.FormerSecrets(ctx, in.values, in.history)
		in.mask.Add(append(former, in.values.Secrets...)...)
		in.blind = cmp.Or(uncomposed, err)
		switch {
		case opts.ClusterOnly:
		case uncomposed != nil && len(valuesfile.ValidRefs(hr)) == 0:
			unknown = uncomposed
		default:
			// A slow source must not use up the others' time.
			forecast.Go(func() { deletions, unknown = in.deletions(ctx, opts) })
		}
	}
	drifted := in.drift(ctx)
	in.health(ctx)
	in.kept(ctx)
	for _, object := range drifted {
		if node := in.node(object.Ref); object.State == drift.Modified {
			node.add(object.Paths())
		}
	}
	forecast.Wait()
	d.Deletions = append(d.Deletions, deletions...)
	in.omit("What the next upgrade would delete is", unknown)
}

// firstContact reads the history. It does not wait for discovery, which heeds no context, in a cluster that is silent.
func (in *inspection) firstContact(ctx context.Context) (decide.History, error) {
	var history decide.History
	done := make(chan error, 1)
	go func() {
		var err error
		history, err = ownHistory(ctx, in.home, in.helm)
		done <- err
	}()
	select {
	case err := <-done:
		return history, err
	case <-ctx.Done():
		return nil, fmt.Errorf("the release's cluster has not answered: %w", context.Cause(ctx))
	}
}

func (in *inspection) omit(what string, why error) {
	if why == nil {
		return
	}
	text := why.Error()
	if errors.Is(why, context.DeadlineExceeded) && in.hasTimeoutFlag {
		text += ". To wait longer, raise --timeout"
	}
	in.Omissions = append(in.Omissions, what+" left out: "+in.mask.String(text))
}

// node returns the node of one of the release's objects. It adds one that the status does not list.
func (in *inspection) node(object Object) *Node {
	i := slices.IndexFunc(in.Objects, func(n Node) bool { return same(n.Object, object) })
	if i < 0 {
		i, in.Objects = len(in.Objects), append(in.Objects, newNode(object))
	}
	return &in.Objects[i]
}

// drift marks the objects, and returns those that are modified or missing.
func (in *inspection) drift(ctx context.Context) (drifted []drift.Object) {
	found, err := in.helm.Drift(ctx, in.history)
	if in.omit("Some drift is", err); len(found.Unchecked) == 0 {
		// The manifest, and so its Secrets, may be unread.
		in.blind = cmp.Or(in.blind, err)
	}
	for _, object := range found.Intact {
		in.node(object).Drift = noDrift
	}
	for _, object := range found.Objects {
		if object.State == drift.Orphaned {
			in.Orphans = append(in.Orphans, object.Ref)
		} else {
			in.node(object.Ref).Drift, drifted = string(object.State), append(drifted, object)
		}
	}
	return drifted
}

func (in *inspection) health(ctx context.Context) {
	children := nursery{client: in.helm.Cluster.Client, lists: map[string][]metav1.PartialObjectMetadata{}}
	for i := range in.Objects {
		children.grow(ctx, &in.Objects[i])
	}
	in.omit("Workloads' pods are", children.err)
	nodes := everyNode(in.Objects)
	refs := make([]health.Ref, len(nodes))
	for i, node := range nodes {
		refs[i] = health.Ref(node.Object)
	}
	states, err := in.helm.States(ctx, refs)
	withheld := false
	for i, state := range states {
		switch nodes[i].Health = state.Status; {
		case state.Status == "":
			err = cmp.Or(err, errors.New(state.Message))
		case state.Status == current:
		case in.blind != nil:
			withheld = true
		default:
			// One line, which may quote an event or a container's last words.
			nodes[i].add(strings.Join(strings.Fields(in.mask.String(state.Message)), " "))
		}
	}
	in.omit("Some objects' health is", err)
	if withheld {
		in.omit(
			"Why objects are unready is",
			fmt.Errorf("it may quote a secret, and those can't be masked: %w", in.blind),
		)
	}
}
