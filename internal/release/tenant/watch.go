package tenant

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// ConnectToWatch is Connect for the controller, which only looks at releases.
//
// A release that was installed while its namespace was trusted may have objects and records elsewhere. They stay
// watched: what the confined identity may not read is read through wide, and passed on only if it is labelled as
// hr's. A tenant can put those labels on nothing outside their namespace.
func (c Connector) ConnectToWatch(
	ctx context.Context, hr *helmv2.HelmRelease, wide func() (*kube.Cluster, error),
) (*kube.Cluster, error) {
	cluster, err := c.Connect(ctx, hr)
	if err != nil || !c.Policy.Confines(hr) {
		return cluster, err
	}
	return cluster.With(func(config *rest.Config) {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return ownLabels{next, hr, wide} })
	})
}

type ownLabels struct {
	next http.RoundTripper
	hr   *helmv2.HelmRelease
	wide func() (*kube.Cluster, error)
}

func (t ownLabels) RoundTrip(request *http.Request) (*http.Response, error) {
	refusal, err := t.next.RoundTrip(request)
	if err != nil || refusal.StatusCode != http.StatusForbidden || request.Method != http.MethodGet {
		return refusal, err
	}
	response := t.readWide(request)
	if response == nil {
		// Whether the object exists is not the tenant's to learn either.
		return refusal, nil
	}
	return response, refusal.Body.Close()
}

// readWide returns nil unless the request is for one object, or for Helm's records, and all that it finds is hr's.
func (t ownLabels) readWide(request *http.Request) *http.Response {
	address, query := *request.URL, request.URL.Query()
	query.Del("timeout")
	if selector := query.Get("labelSelector"); slices.Contains(strings.Split(selector, ","), "owner=helm") {
		owner := decide.OwnerLabels(t.hr).Owner
		selector += "," + names.RunNamespaceLabel + "=" + owner.Namespace + "," + names.RunNameLabel + "=" + owner.Name
		query.Set("labelSelector", selector)
		address.RawQuery = query.Encode()
	} else if len(query) > 0 {
		return nil
	}
	wide, err := t.wide()
	if err != nil {
		return nil
	}
	// A new request has none of the confined identity's headers.
	again, err := http.NewRequestWithContext(request.Context(), http.MethodGet, address.String(), nil)
	if err != nil {
		return nil
	}
	again.Header.Set("Accept", jsonOnly(request.Header.Get("Accept")))
	response, err := wide.HTTP.Do(again)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK || !t.allOwn(body) {
		return nil
	}
	passed := *response
	passed.Body = io.NopCloser(bytes.NewReader(body))
	return &passed
}

// jsonOnly keeps what an Accept header asks of JSON, such as that it hold only metadata.
func jsonOnly(accept string) string {
	const plain = "application/json"
	types := slices.DeleteFunc(strings.Split(accept, ","), func(t string) bool { return !strings.HasPrefix(t, plain) })
	return strings.Join(append(types, plain), ",")
}

// allOwn says whether a body holds an object or a list of some, and each is labelled as the HelmRelease's.
func (t ownLabels) allOwn(body []byte) bool {
	var read struct {
		metav1.PartialObjectMetadata
		Items []metav1.PartialObjectMetadata `json:"items"`
	}
	if json.Unmarshal(body, &read) != nil {
		return false
	}
	if read.Name != "" {
		read.Items = []metav1.PartialObjectMetadata{read.PartialObjectMetadata}
	}
	return len(read.Items) > 0 && !slices.ContainsFunc(read.Items, func(object metav1.PartialObjectMetadata) bool {
		return !ownership.From(&object, t.hr) && !decide.ParseLabels(object.Labels).OwnedBy(t.hr)
	})
}
