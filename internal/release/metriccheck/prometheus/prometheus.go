// Package prometheus asks a check's query of its server.
package prometheus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/release/metriccheck"
	"github.com/helmrun/helmrun/internal/source/transport"
)

const (
	// queryTimeout is how long an answer may take before the reading is bad.
	queryTimeout = 30 * time.Second
	// maxAnswer has room for thousands of series. The local engine reads answers into the controller's memory.
	maxAnswer = 4 << 20
)

// Client is the connection of one check.
type Client struct {
	api       promv1.API
	query     string
	transport *transport.Transport
}

// New returns a client that sends the check's credentials to its address, and nowhere else.
func New(check metriccheck.Check) (*Client, error) {
	address, err := url.Parse(check.Address)
	if err != nil {
		return nil, errors.New("prometheus.address is not a URL")
	}
	credentials := check.Credentials
	connections, err := transport.NewTransport(transport.Config{
		Home: address, CA: credentials.CA, Certificate: credentials.Certificate, Key: credentials.Key,
	})
	if err != nil {
		return nil, err
	}
	client, err := api.NewClient(api.Config{Address: check.Address, RoundTripper: guard{connections, credentials}})
	if err != nil {
		return nil, err
	}
	return &Client{api: promv1.NewAPI(client), query: check.Query, transport: connections}, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.transport.Close() }

// Ask evaluates the query at the server's present time.
func (c *Client) Ask(ctx context.Context) metriccheck.Answer {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer := metriccheck.Answer{Time: time.Now()}
	value, warnings, err := c.api.Query(ctx, c.query, time.Time{}, promv1.WithTimeout(queryTimeout))
	switch warnings = slices.DeleteFunc(warnings, isOnlyAdvice); {
	case err != nil:
		answer.Err = explain(err)
	case len(warnings) > 0:
		// The series that are missing, as when a store of Thanos is down, may be the bad ones.
		answer.Err = fmt.Errorf("the answer may be incomplete: %s", strings.Join(warnings, "; "))
	default:
		answer.Samples, answer.Err = samplesOf(value)
	}
	return answer
}

// isOnlyAdvice reads Prometheus' words, since its older versions have no separate field for advice.
func isOnlyAdvice(warning string) bool { return strings.HasPrefix(warning, "PromQL info:") }

func samplesOf(value model.Value) ([]metriccheck.Sample, error) {
	switch value := value.(type) {
	case *model.Scalar:
		return []metriccheck.Sample{{Value: float64(value.Value)}}, nil
	case model.Vector:
		samples := make([]metriccheck.Sample, len(value))
		for i, sample := range value {
			if sample == nil || sample.Histogram != nil {
				// Its Value would read as 0.
				return nil, errors.New("the query gives a histogram, not a number: use histogram_quantile or the like")
			}
			samples[i] = metriccheck.Sample{Series: sample.Metric.String(), Value: float64(sample.Value)}
		}
		return samples, nil
	}
	return nil, errors.New("the query gives a range, not a number: put it in a function such as rate")
}

// guard adds the credentials to each request, follows no redirect, and bounds the answer.
type guard struct {
	next        http.RoundTripper
	credentials metriccheck.Credentials
}

// queryStatuses are those with which Prometheus answers a query, well or badly.
var queryStatuses = []int{http.StatusOK, http.StatusBadRequest, http.StatusUnprocessableEntity}

// fallbackStatuses have the client library send its POST again as a GET, which is all that some proxies allow.
var fallbackStatuses = []int{http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "helmrun")
	if g.credentials.Token != "" {
		request.Header.Set("Authorization", "Bearer "+g.credentials.Token)
	} else if g.credentials.Password != "" {
		request.SetBasicAuth(g.credentials.Username, g.credentials.Password)
	}
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	fallsBack := request.Method == http.MethodPost && slices.Contains(fallbackStatuses, response.StatusCode)
	if !fallsBack && !slices.Contains(queryStatuses, response.StatusCode) {
		_ = response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	return response, nil
}

// statusError leaves out the body, in which a server may echo credentials.
type statusError int

func (e statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
	switch {
	case e == http.StatusUnauthorized || e == http.StatusForbidden:
		return text + ": check the credentials"
	case e == http.StatusNotFound:
		return text + ": check prometheus.address, which must not end in /api/v1"
	case e/100 == 3:
		return text + ", and no redirect is followed: check prometheus.address"
	}
	return text
}

// queryErrors are the kinds of error in which Prometheus says what is wrong with a query.
var queryErrors = []promv1.ErrorType{promv1.ErrBadData, promv1.ErrExec, promv1.ErrTimeout, promv1.ErrCanceled}

// explain quotes only Prometheus' own complaints. The address may be that of any server which helmrun can reach,
// and whoever reads the message must not learn what such a one says.
func explain(err error) error {
	if refused, ok := errors.AsType[*promv1.Error](err); ok && slices.Contains(queryErrors, refused.Type) {
		return errors.New("the query was refused: " + refused.Msg)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the answer is larger than %s: aggregate the series", bytesize.Format(maxAnswer))
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the server's certificate is not trusted (%w): put its CA in ca.crt", untrusted.Err)
	}
	if status, ok := errors.AsType[statusError](err); ok {
		return status
	}
	if throttled, ok := errors.AsType[transport.StatusError](err); ok {
		return statusError(throttled)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", queryTimeout)
	}
	if unreachable, ok := errors.AsType[*net.OpError](err); ok {
		return errors.New(transport.Scrub(unreachable.Error()))
	}
	return errors.New("the answer is not one of Prometheus' API: check prometheus.address and its scheme")
}
