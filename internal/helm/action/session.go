package action

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/action"
	helmkube "helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// The manager would otherwise be the binary's name, which differs from engine to engine.
var setFieldManager = sync.OnceFunc(func() { helmkube.ManagedFieldsManager = names.FieldManager })

// session is Helm, set up for one action.
//
// Helm is never given a context: cancelling one makes an action return while its goroutine goes on applying.
// An action is interrupted through its waits, which watch ctx, and its writes stop if the lock is lost.
type session struct {
	Release
	config *action.Configuration
	client *kubeClient
	store  *labellingDriver
}

// interrupted says whether a failure of the action would be something other than the chart's fault.
func (s *session) interrupted() bool { return s.client.ctx.Err() != nil || s.client.inOutage() }

// settings is what differs between actions in how objects are written.
type settings struct {
	labels decide.ReleaseLabels
	// waits says that the action will wait for the release's objects.
	waits  bool
	method method
	// timeout bounds each wait.
	timeout time.Duration
	// sensitive says that any value of any object may have come from a Secret, whatever the labels say.
	sensitive bool
	// after is the history that the action follows.
	after decide.History
	// orphan says that no HelmRelease vouches for the release's records.
	orphan bool
}

// act runs do in a new session, and describes how it went. do may add to the result.
func (r Release) act(
	ctx context.Context,
	how settings,
	do func(*session, *status.ActionResult) error,
) status.ActionResult {
	began := time.Now()
	result := status.ActionResult{Type: how.labels.Action, Release: r.Target.String()}
	how.labels.Began, how.labels.Origin = int(r.Began.UnixMilli()), r.Origin
	how.labels.ServerSide = how.method.serverSide
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	s, err := r.open(ctx, interrupt, how)
	result.Interrupted = err != nil && (ctx.Err() != nil || apply.IsOutage(err))
	if err == nil {
		err = do(s, &result)
		s.client.stopWatching()
		if err == nil {
			err = s.store.unsaved
		}
		if err == nil {
			result.Detail = joinSentences(result.Detail, s.client.stillGoing())
		}
		result.Stored, result.Kept = s.store.stored, s.client.kept
		if created := s.store.created; created != nil {
			result.Revision, result.Chart = created.Version, chartName(created)
		}
		// A record that could not be finished is repaired as an interrupted one.
		unfinished := s.store.unsaved != nil || s.store.stored && s.store.broken != nil
		result.Interrupted = err != nil && (s.interrupted() || unfinished || !result.Stored && apply.IsOutage(err))
	}
	result.Duration = time.Since(began)
	if err != nil {
		// Joined errors have a line each.
		result.Error = strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; ")
		result.Preempted = errors.Is(context.Cause(ctx), errPreempted)
	}
	if err != nil && !result.Interrupted && s != nil {
		result.Evidence = s.client.evidence
	}
	return result
}

func joinSentences(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), ". ")
}

func (r Release) open(ctx context.Context, interrupt context.CancelCauseFunc, how settings) (*session, error) {
	setFieldManager()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	footprint, err := r.footprint(ctx, how.after, how.labels.RollbackTo)
	if err != nil {
		return nil, err
	}
	outages := &outageLog{}
	r.Cluster, err = r.Cluster.With(func(config *rest.Config) {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return fence{next: outages.watch(next), ctx: ctx}
		})
	})
	if err != nil {
		return nil, err
	}
	core, err := r.clientset()
	if err != nil {
		return nil, err
	}
	checker, err := r.checker()
	if err != nil {
		return nil, err
	}
	// Helm 4 applies as the record says. Server-side, it would meet conflicts on what kubectl once applied.
	recordedServerSide := how.method.serverSide && !r.unmanaged
	quiet := func(string, ...any) {}
	clients := factory{cluster: r.Cluster, core: core}
	s := &session{
		Release: r,
		client: &kubeClient{
			Client: &helmkube.Client{Factory: clients, Log: quiet, Namespace: r.Target.Namespace},
			ctx:    ctx, interrupt: interrupt, release: r, how: how, checker: checker, outages: outages,
			footprint: footprint, hooksRun: map[kube.ID]types.UID{},
			crdsWritten: map[schema.GroupKind]time.Time{}, generatedNames: map[hookItem]string{},
		},
		store: &labellingDriver{
			Driver:      newRecordWriter(r.recordsIn(core), recordedServerSide),
			hooks:       map[string]*helmrelease.Hook{},
			hooksAsRead: map[*helmrelease.Release][]*helmrelease.Hook{},
			written:     decide.WrittenNot,
			labels:      how.labels,
			unlabelled:  r.unmanaged,
			spared:      sync.OnceValue(func() []int { return r.spared(footprint, how) }),
			before:      how.after,
			vacant:      how.labels.Action == decide.Install && len(how.after) == 0,
		},
	}
	if r.wrapDriver != nil {
		s.store.Driver = r.wrapDriver(s.store.Driver)
	}
	s.store.interrupted, s.client.store = s.interrupted, s.store
	s.config = &action.Configuration{
		RESTClientGetter: clients,
		Releases:         storage.Init(s.store),
		KubeClient:       s.client,
		Log:              quiet,
		// Every hook's log is streamed, whatever its policy asks.
		HookOutputFunc: func(_, _, _ string) io.Writer { return io.Discard },
	}
	return s, nil
}

// fence refuses writes once the lock is lost.
type fence struct {
	next http.RoundTripper
	ctx  context.Context
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if cause := context.Cause(f.ctx); request.Method != http.MethodGet && errors.Is(cause, lease.ErrLost) {
		return nil, cause
	}
	return f.next.RoundTrip(request)
}
