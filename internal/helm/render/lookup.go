package render

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
)

// lookups makes the requests of the template function lookup, in the parent, as the worker has no credentials.
type lookups struct {
	cluster  *rest.Config
	onLookup func(*unstructured.Unstructured)
	rewrite  func([]byte) ([]byte, error)
	limits   limits
	client   *http.Client
}

// get reads a path of the API server. Every object that a template looks up passes through here.
// An error ends the render. A failed request is an answer, for the template to fail on.
func (l *lookups) get(ctx context.Context, path string) (answer, error) {
	response, err := l.send(ctx, path)
	if err != nil {
		return failed(err), nil
	}
	defer response.Body.Close()
	limit := l.limits.Memory / lookupShare
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return failed(err), nil
	}
	if int64(len(body)) > limit {
		const suspect = "a lookup with no name"
		return answer{}, limitError(bytesize.Format(limit)+" for one lookup", suspect, l.limits.memorySetting())
	}
	if response.StatusCode == http.StatusOK && l.onLookup != nil {
		if err := eachObject(body, l.onLookup); err != nil {
			return failed(fmt.Errorf("the answer to %s is not a Kubernetes object", path)), nil
		}
	}
	if response.StatusCode == http.StatusOK && l.rewrite != nil {
		if body, err = l.rewrite(body); err != nil {
			return failed(err), nil
		}
	}
	return answer{Status: response.StatusCode, Header: response.Header, Body: body}, nil
}

func (l *lookups) send(ctx context.Context, path string) (*http.Response, error) {
	server, _, err := rest.DefaultServerUrlFor(l.cluster)
	if err == nil && l.client == nil {
		l.client, err = rest.HTTPClientFor(l.cluster)
	}
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(server.String(), "/") + "/" + strings.TrimPrefix(path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	return l.client.Do(request)
}

// eachObject visits the object in an API server's answer, or each item if that is a list.
func eachObject(body []byte, visit func(*unstructured.Unstructured)) error {
	var list struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}
	// An object may have a field named items that is no list.
	isList := json.Unmarshal(body, &list) == nil && list.Items != nil
	if list.Kind == "APIResourceList" {
		return nil // Helm asks for this to find a kind's path.
	}
	if !isList {
		list.Items = []json.RawMessage{body}
	}
	for _, item := range list.Items {
		object := &unstructured.Unstructured{}
		if err := kjson.Unmarshal(item, &object.Object); err != nil {
			return err
		}
		if object.GetKind() == "" {
			object.SetAPIVersion(list.APIVersion)
			object.SetKind(strings.TrimSuffix(list.Kind, "List"))
		}
		visit(object)
	}
	return nil
}
