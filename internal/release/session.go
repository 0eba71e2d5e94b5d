package release

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/action"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/lock"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/status"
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
	store  *stamper
}

// settings is what differs between actions in how objects are written.
type settings struct {
	stamp plan.Stamp
	// waits says that the action will wait for the release's objects.
	waits bool
	// unvalidated silences the server's complaints about unknown fields.
	unvalidated bool
}

// act runs do in a new session, and describes how it went. do may add to the deed.
func (r Release) act(ctx context.Context, how settings, do func(*session, *status.Deed) error) status.Deed {
	began := time.Now()
	deed := status.Deed{Verb: how.stamp.Action, Release: r.Target.String()}
	s, err := r.open(ctx, how)
	if err == nil {
		err = do(s, &deed)
		s.client.stopWatching()
		if err == nil {
			err = s.store.unsaved
		}
		deed.Stored = s.store.stored
		if created := s.store.created; created != nil {
			deed.Revision, deed.Chart = created.Version, chartName(created)
		}
	}
	deed.Duration = time.Since(began)
	if err != nil {
		deed.Error, deed.Interrupted = explain(err), ctx.Err() != nil
	}
	return deed
}

func (r Release) open(ctx context.Context, how settings) (*session, error) {
	setFieldManager()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	var err error
	r.Cluster, err = r.Cluster.With(func(config *rest.Config) {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return fence{next: next, ctx: ctx} })
		if !how.unvalidated {
			config.WarningHandler = &warnings{log: r.Log}
		}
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
	quiet := func(string, ...any) {}
	clients := factory{cluster: r.Cluster, core: core}
	s := &session{
		Release: r,
		client: &kubeClient{
			Client: &helmkube.Client{Factory: clients, Log: quiet, Namespace: r.Target.Namespace},
			ctx:    ctx, release: r, how: how, checker: checker,
		},
		store: &stamper{
			Driver:      driver.NewSecrets(core.CoreV1().Secrets(r.Target.StorageNamespace)),
			stamp:       how.stamp,
			interrupted: func() bool { return ctx.Err() != nil },
		},
	}
	s.config = &action.Configuration{
		RESTClientGetter: clients,
		Releases:         storage.Init(s.store),
		KubeClient:       s.client,
		Log:              quiet,
		HookOutputFunc:   func(_, pod, _ string) io.Writer { return hookOutput{log: r.Log, pod: pod} },
	}
	return s, nil
}

// fence refuses writes once the lock is lost.
type fence struct {
	next http.RoundTripper
	ctx  context.Context
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if cause := context.Cause(f.ctx); request.Method != http.MethodGet && errors.Is(cause, lock.ErrLost) {
		return nil, cause
	}
	return f.next.RoundTrip(request)
}

// warnings logs each of the API server's warnings once.
type warnings struct {
	log  Log
	seen sync.Map
}

func (w *warnings) HandleWarningHeader(_ int, _, text string) {
	if _, seen := w.seen.LoadOrStore(text, true); !seen {
		w.log.Warnf("the API server says: %s", text)
	}
}

// hookOutput logs what a hook's output policy asks Helm to show.
type hookOutput struct {
	log Log
	pod string
}

func (h hookOutput) Write(text []byte) (int, error) {
	h.log.Infof("hook", "%s: %s", h.pod, text)
	return len(text), nil
}
