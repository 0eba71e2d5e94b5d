package kube

import (
	"net/http"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
)

// Discovery returns a client whose ServerGroupsAndResources is as current as any, but downloads and decodes
// the cluster's APIs only when they have changed. What that returns is shared, and must not be altered.
func (c *Cluster) Discovery() (discovery.DiscoveryInterface, error) {
	plain, err := discovery.NewDiscoveryClientForConfigAndClient(c.Config, c.HTTP)
	return revalidating{DiscoveryInterface: plain, cluster: c}, err
}

// listing is a cluster's APIs, with the requests that ask whether they are still the same.
type listing struct {
	groups    []*metav1.APIGroup
	resources []*metav1.APIResourceList

	mu     sync.Mutex
	checks []*http.Request
	// untagged says that some answer had no ETag, as those of a server without aggregated discovery.
	untagged bool
	next     http.RoundTripper
}

// lastListing is shared by all the connections that are made of one with With.
type lastListing = atomic.Pointer[listing]

type revalidating struct {
	discovery.DiscoveryInterface
	cluster *Cluster
}

func (r revalidating) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	if last := r.cluster.listing.Load(); last != nil && last.stands(r.cluster.HTTP) {
		return last.groups, last.resources, nil
	}
	fresh := &listing{next: r.cluster.HTTP.Transport}
	if fresh.next == nil {
		fresh.next = http.DefaultTransport
	}
	noting, err := discovery.NewDiscoveryClientForConfigAndClient(
		r.cluster.Config,
		&http.Client{Transport: fresh, Timeout: r.cluster.HTTP.Timeout},
	)
	if err != nil {
		return nil, nil, err
	}
	fresh.groups, fresh.resources, err = noting.ServerGroupsAndResources()
	// The transport holds one identity, and whatever its run has wrapped around that.
	if fresh.next = nil; err == nil && !fresh.untagged {
		r.cluster.listing.Store(fresh)
	}
	return fresh.groups, fresh.resources, err
}

// RoundTrip notes how to ask whether an answer has changed.
func (l *listing) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	tag := response.Header.Get("ETag")
	l.untagged = l.untagged || tag == ""
	l.checks = append(l.checks, &http.Request{
		Method: http.MethodGet,
		URL:    request.URL,
		Header: http.Header{"Accept": request.Header["Accept"], "If-None-Match": {tag}},
	})
	return response, nil
}

// stands asks as the caller's own identity, so one that may not list the APIs is not told them.
func (l *listing) stands(client *http.Client) bool {
	var (
		checks  sync.WaitGroup
		changed atomic.Bool
	)
	for _, check := range l.checks {
		checks.Go(func() {
			response, err := client.Do(check.Clone(check.Context()))
			if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusNotModified {
				changed.Store(true)
			}
		})
	}
	checks.Wait()
	return !changed.Load()
}
