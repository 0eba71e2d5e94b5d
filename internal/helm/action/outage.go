package action

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmrun/helmrun/internal/kube/apply"
)

// maxErrorBody is more than any of the API server's errors that tells of an outage.
const maxErrorBody = 64 << 10

var errCutOff = errors.New("the cluster was out of service for a moment, so the action may be incomplete")

// outageLog notes the requests of an action that the cluster was in no state to answer. It sits in the transport,
// because Helm reduces errors to their text, or drops them.
type outageLog struct {
	mu sync.Mutex
	// services are what has failed: webhooks, APIServices by their names, and theCluster.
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
	case service != theCluster:
		w.log.postpone(request, service)
	case response.Header.Get("Retry-After") != "":
		w.log.postpone(request, apiServiceOf(request))
	default:
		w.log.note(apiServiceOf(request))
	}
}

// apiServiceOf returns the APIService that answers a request, which may be the release's own, or else theCluster.
func apiServiceOf(request *http.Request) apply.Webhook {
	_, path, _ := strings.Cut(request.URL.Path, "/apis/")
	if parts := strings.Split(path, "/"); len(parts) > 1 {
		return apply.Webhook{Name: parts[1] + "." + parts[0]}
	}
	return theCluster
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
