// Package access asks the API server what a person may do, so that Kubernetes RBAC is the only permission system.
package access

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/helmrun/helmrun/internal/kube"
)

const (
	// answerLife is how long a permission that was taken away still shows a list.
	answerLife = 10 * time.Second
	// denialPace keeps someone who may see few of many namespaces from causing more than ten reviews a second.
	denialPace = 100 * time.Millisecond
	maxAnswers = 20_000
	// parallelReviews is how many namespaces are asked about at once.
	parallelReviews = 16
)

// Permission is one verb on one resource. With no Namespace, it is for all namespaces.
type Permission struct {
	Verb            string
	Resource        schema.GroupResource
	Subresource     string
	Namespace, Name string
}

// String is like "patch helmreleases.helm.toolkit.fluxcd.io in namespace shop".
func (p Permission) String() string {
	text := p.Verb + " " + p.Resource.String()
	if p.Subresource != "" {
		text += "/" + p.Subresource
	}
	if p.Namespace == "" {
		return text + " in all namespaces"
	}
	return text + " in namespace " + p.Namespace
}

// Person is an identity, and a connection that acts as it. It is safe for concurrent use.
type Person struct {
	Name    string
	Cluster *kube.Cluster
	answers *cache.LRUExpireCache
}

// NewPerson returns the person whom cluster acts as.
func NewPerson(name string, cluster *kube.Cluster) *Person {
	return &Person{Name: name, Cluster: cluster, answers: cache.NewLRUExpireCache(maxAnswers)}
}

// May says whether the person has a permission.
func (p *Person) May(ctx context.Context, permission Permission) (bool, error) {
	return p.review(ctx, permission, answerLife)
}

// Where returns those of the namespaces in which the person has a permission.
func (p *Person) Where(ctx context.Context, permission Permission, namespaces []string) ([]string, error) {
	denialLife := max(answerLife, time.Duration(len(namespaces))*denialPace)
	allowed := make([]bool, len(namespaces))
	reviews, ctx := errgroup.WithContext(ctx)
	reviews.SetLimit(parallelReviews)
	for i, namespace := range namespaces {
		asked := permission
		asked.Namespace = namespace
		reviews.Go(func() (err error) {
			allowed[i], err = p.review(ctx, asked, denialLife)
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return nil, err
	}
	var found []string
	for i, namespace := range namespaces {
		if allowed[i] {
			found = append(found, namespace)
		}
	}
	return found, nil
}

func (p *Person) review(ctx context.Context, permission Permission, denialLife time.Duration) (bool, error) {
	if answer, known := p.answers.Get(permission); known {
		return answer == true, nil
	}
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb:        permission.Verb,
		Group:       permission.Resource.Group,
		Resource:    permission.Resource.Resource,
		Subresource: permission.Subresource,
		Namespace:   permission.Namespace,
		Name:        permission.Name,
	}
	if err := p.Cluster.Client.Create(ctx, review); err != nil {
		return false, fmt.Errorf("asking whether %s may %s: %w", p.Name, permission, err)
	}
	life := answerLife
	if !review.Status.Allowed {
		life = denialLife
	}
	p.answers.Add(permission, review.Status.Allowed, life)
	return review.Status.Allowed, nil
}
