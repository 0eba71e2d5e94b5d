package action

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/lease"
)

const (
	// A wait asks every probeInterval whether the cluster is there. An answer that takes probeTimeout counts as none.
	probeInterval = 5 * time.Second
	probeTimeout  = 3 * time.Second
	// maxErrorBody is more than any of the API server's errors that tells of an outage.
	maxErrorBody = 64 << 10
)

var (
	errCutOff     = errors.New("the cluster was out of service for a moment, so the action may be incomplete")
	errLongOutage = errors.New("the cluster was out of service for too much of the wait")
)

// outageLog notes the requests of an action that the cluster was in no state to answer. It sits in the transport,
// because Helm reduces errors to their text, or drops them.
type outageLog struct {
	mu sync.Mutex
	// services are what has failed: webhooks, and theCluster.
	services map[apply.Webhook]bool
	// postponed are the requests that Retry-After or a webhook has held up, and that no repeat has got through since.
	postponed map[requestID]apply.Webhook
}

// theCluster, which is no webhook, stands for the API server, its storage and the way to them.
var theCluster apply.Webhook

type requestID struct {
	method, url string
	body        [sha256.Size]byte
	isDryRun    bool
}

func idOf(request *http.Request) requestID {
	id := requestID{method: request.Method, url: request.URL.String(), isDryRun: request.URL.Query().Has("dryRun")}
	if request.GetBody != nil {
		if body, err := request.GetBody(); err == nil {
			data, _ := io.ReadAll(body) // It is in memory.
			id.body = sha256.Sum256(data)
		}
	}
	return id
}

func (l *outageLog) note(service apply.Webhook) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.services == nil {
		l.services = map[apply.Webhook]bool{}
	}
	l.services[service] = true
}

func (l *outageLog) postpone(request *http.Request, service apply.Webhook) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.postponed == nil {
		l.postponed = map[requestID]apply.Webhook{}
	}
	l.postponed[idOf(request)] = service
}

func (l *outageLog) gotThrough(request *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.postponed) > 0 {
		delete(l.postponed, idOf(request))
	}
}

// forget is for a point at which the earlier outages are known to have done no harm.
func (l *outageLog) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.services, l.postponed = nil, nil
}

// forgetDryRuns is for a point at which the writes that they were made for have gone through.
func (l *outageLog) forgetDryRuns() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.postponed, func(id requestID, _ apply.Webhook) bool { return id.isDryRun })
}

// hasOtherThan says whether anything has failed that is not among the excepted webhooks.
func (l *outageLog) hasOtherThan(excepted func(apply.Webhook) bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	failed := slices.AppendSeq(slices.Collect(maps.Keys(l.services)), maps.Values(l.postponed))
	return slices.ContainsFunc(failed, func(service apply.Webhook) bool { return !excepted(service) })
}

func (l *outageLog) watch(next http.RoundTripper) http.RoundTripper { return outageWatcher{l, next} }

type outageWatcher struct {
	log  *outageLog
	next http.RoundTripper
}

func (w outageWatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	switch {
	case strings.HasSuffix(request.URL.Path, "/log") && strings.Contains(request.URL.Path, "/pods/"):
		// A kubelet serves it, and no outcome depends on it.
	case err != nil && request.Context().Err() == nil:
		w.log.note(theCluster)
	case err == nil:
		w.noteAnswer(request, response)
	}
	return response, err
}

func (w outageWatcher) noteAnswer(request *http.Request, response *http.Response) {
	refusal := refusalIn(response)
	switch service := apply.DownWebhook(refusal); {
	case refusal == nil || !apply.IsOutage(refusal):
		w.log.gotThrough(request)
	case service != theCluster || response.Header.Get("Retry-After") != "":
		w.log.postpone(request, service)
	default:
		w.log.note(theCluster)
	}
}

// refusalIn returns the error in a response that may tell of an outage, or nil. The body can still be read.
func refusalIn(response *http.Response) error {
	code := response.StatusCode
	if code < http.StatusInternalServerError && code != http.StatusTooManyRequests && code != http.StatusForbidden {
		return nil
	}
	// The caller meets the same error, if there is one.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), response.Body), response.Body}

	// It may be JSON or protobuf. A proxy's answer is neither.
	decoded, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if answer, ok := decoded.(*metav1.Status); ok {
		return &apierrors.StatusError{ErrStatus: *answer}
	} else if code == http.StatusInternalServerError && len(body) < maxErrorBody {
		// The API server itself would have said why.
		code = http.StatusBadGateway
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: int32(code)}}
}

// inOutage says whether the cluster, its storage or another's webhook has let the action down.
func (c *kubeClient) inOutage() bool { return c.outages.hasOtherThan(c.ownsWebhook) }

// withPausingTimeout returns the context of a wait, whose clock stands still while the cluster does not answer:
// no object can become ready then, and a watch only falls silent. As in Helm, a time-out of zero is none.
func (c *kubeClient) withPausingTimeout(timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(c.ctx)
	var clock sync.WaitGroup
	if timeout > 0 {
		clock.Go(func() { cancel(c.countDown(ctx, timeout)) })
	}
	return ctx, func() { cancel(nil); clock.Wait() }
}

// countDown returns the cause of a wait's end.
func (c *kubeClient) countDown(ctx context.Context, timeout time.Duration) error {
	var counted, lost time.Duration
	for counted < timeout {
		began := time.Now()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(timeout-counted, probeInterval)):
		}
		if c.clusterAnswers(ctx) {
			counted += time.Since(began)
		} else if lost += time.Since(began); lost > max(timeout, lease.Lifetime) {
			c.outages.note(theCluster)
			return errLongOutage
		}
	}
	return context.DeadlineExceeded
}

// clusterAnswers reads a record that never exists, which takes the storage and needs no further permission.
func (c *kubeClient) clusterAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	secrets := c.checker.Core.CoreV1().Secrets(c.release.Target.StorageNamespace)
	_, err := secrets.Get(ctx, c.release.recordName(0), metav1.GetOptions{})
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return err == nil || answered && !apply.IsOutage(err)
}
