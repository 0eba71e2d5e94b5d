// Package notify posts events to Flux's notification-controller, or to anything else that takes its format.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	eventv1 "github.com/fluxcd/pkg/apis/event/v1beta1"
	"github.com/hashicorp/go-retryablehttp"
	corev1 "k8s.io/api/core/v1"
)

const (
	tryTimeout = 5 * time.Second
	retries    = 3
	firstPause = 250 * time.Millisecond
)

// Outcome is what became of an event.
type Outcome string

// The outcomes.
const (
	Delivered Outcome = "delivered"
	// Duplicate means that the receiver has had the same message for the same revision and values a moment ago.
	Duplicate Outcome = "duplicate"
	Failed    Outcome = "failed"
	// Dropped means that too many events were waiting.
	Dropped Outcome = "dropped"
)

// CheckAddress says what is wrong with the value of --events-addr. It does not quote it, as it may hold a password.
func CheckAddress(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return errors.New(
			"--events-addr must be an http or https URL, such as " +
				"http://notification-controller.flux-system.svc.cluster.local./",
		)
	case parsed.User != nil:
		return errors.New(
			"--events-addr must hold no user or password, as every run is given it. " +
				"Let a Provider of notification-controller hold them",
		)
	}
	return nil
}

// Poster posts to one address.
type Poster struct {
	address  string
	instance string
	client   *retryablehttp.Client
}

// NewPoster returns a poster for an address that passes CheckAddress.
func NewPoster(address string) *Poster {
	client := retryablehttp.NewClient()
	client.Logger, client.HTTPClient.Timeout = nil, tryTimeout
	client.RetryMax, client.RetryWaitMin = retries, firstPause
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	// A redirect would turn the post into a GET, whose success means nothing.
	client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	// The default would wait for as long as a Retry-After header asks.
	client.Backoff = func(first, longest time.Duration, attempt int, _ *http.Response) time.Duration {
		return retryablehttp.DefaultBackoff(first, longest, attempt, nil)
	}
	client.CheckRetry = func(ctx context.Context, response *http.Response, err error) (bool, error) {
		if err == nil && response.StatusCode == http.StatusTooManyRequests {
			return false, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	}
	instance, _ := os.Hostname()
	return &Poster{address: address, instance: instance, client: client}
}

// Post delivers an event, and tries again after an outage or a server's error.
func (p *Poster) Post(ctx context.Context, event *corev1.Event) (Outcome, error) {
	code, err := p.send(ctx, event)
	if located, ok := errors.AsType[*url.Error](err); ok {
		// The address's path may be a token.
		err = located.Err
	}
	switch {
	case err != nil:
		return Failed, fmt.Errorf("posting event %s to --events-addr: %w", event.Reason, err)
	case code == http.StatusTooManyRequests:
		return Duplicate, nil
	case code >= http.StatusMultipleChoices:
		return Failed, fmt.Errorf("posting event %s to --events-addr: it answered %d %s",
			event.Reason, code, http.StatusText(code))
	}
	return Delivered, nil
}

func (p *Poster) send(ctx context.Context, event *corev1.Event) (int, error) {
	severity := eventv1.EventSeverityInfo
	if event.Type == corev1.EventTypeWarning {
		severity = eventv1.EventSeverityError
	}
	body, err := json.Marshal(eventv1.Event{
		InvolvedObject:      event.InvolvedObject,
		Severity:            severity,
		Timestamp:           event.LastTimestamp,
		Reason:              event.Reason,
		Message:             event.Message,
		Metadata:            event.Annotations,
		ReportingController: event.ReportingController,
		ReportingInstance:   p.instance,
	})
	if err != nil {
		return 0, err
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, p.address, body)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	if response == nil {
		return 0, err
	}
	return response.StatusCode, errors.Join(err, response.Body.Close())
}
