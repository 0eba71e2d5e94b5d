package tenant

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	applyrbacv1 "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// A confined release impersonates a ServiceAccount that is named for its namespace and its role, and that would be in
// helmrun's own namespace if it existed. So no tenant can run a pod as it or get its token, and a new namespaceRole
// takes effect at once. A RoleBinding in the tenant's namespace gives it the role.

const (
	// bindingTimeout is how long the API server may take to honour a new RoleBinding.
	bindingTimeout  = 3 * time.Second
	bindingInterval = 20 * time.Millisecond
	// maxStatus bounds the body of a refusal that is read.
	maxStatus = 1 << 20
)

func roleDigest(rules policy.Policy) string {
	sum := sha256.Sum256([]byte(rules.Home + "/" + rules.Role()))
	return fmt.Sprintf("%x", sum[:4])
}

func confinedAccount(rules policy.Policy, namespace string) types.NamespacedName {
	return types.NamespacedName{Namespace: rules.Home, Name: "tenant." + namespace + "." + roleDigest(rules)}
}

// confine connects as the identity of hr's namespace.
func (c Connector) confine(hr *helmv2.HelmRelease) (*kube.Cluster, error) {
	plain, err := impersonate(c.Home, confinedAccount(c.Policy, hr.Namespace))
	if err != nil {
		return nil, err
	}
	binding := &binding{Connector: c, as: plain, namespace: hr.Namespace}
	return plain.With(func(config *rest.Config) {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return confined{next, binding, hr} })
	})
}

// binding is the RoleBinding of a confined identity.
type binding struct {
	Connector
	as        *kube.Cluster
	namespace string

	once sync.Once
	err  error
}

// ensure makes or mends the RoleBinding, at most once, and returns when it is in force.
func (b *binding) ensure(ctx context.Context) error {
	b.once.Do(func() {
		name := policy.DefaultNamespaceRole + "-" + roleDigest(b.Policy)
		wanted := applyrbacv1.RoleBinding(name, b.namespace).
			WithLabels(map[string]string{ownership.ManagedByLabel: names.FieldManager}).
			WithRoleRef(applyrbacv1.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").
				WithName(b.Policy.Role())).
			WithSubjects(applyrbacv1.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.UserKind).
				WithName(kube.AccountUser(confinedAccount(b.Policy, b.namespace))))
		err := b.Home.Client.Apply(ctx, wanted, client.FieldOwner(names.FieldManager), client.ForceOwnership)
		if err != nil {
			b.err = fmt.Errorf("helmrun can't give the release its role, by RoleBinding %s/%s: %w",
				b.namespace, name, err)
			return
		}
		records := authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets", Namespace: b.namespace}
		inForce := func(ctx context.Context) (bool, error) { return b.as.Allows(ctx, records) }
		// If the role itself lacks that, the request which is sent again says so.
		_ = wait.PollUntilContextTimeout(ctx, bindingInterval, bindingTimeout, true, inForce)
	})
	return b.err
}

// confined is the transport of a confined identity. It acts only on a refusal, so it costs nothing once the
// RoleBinding is there. It adds the fixes to the server's own message, since Helm passes on no more than the text.
type confined struct {
	next    http.RoundTripper
	binding *binding
	hr      *helmv2.HelmRelease
}

func (t confined) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	explanation := t.binding.Policy.Confined(t.hr, "do that")
	if !strings.Contains(request.URL.Path+"/", "/namespaces/"+t.hr.Namespace+"/") {
		return explained(response, explanation)
	}
	if err := t.binding.ensure(request.Context()); err != nil {
		return explained(response, err)
	}
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		again.Body, err = request.GetBody()
	}
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response, err = t.next.RoundTrip(again)
	// Helm reads an object before it writes it. So a write that is refused has met a quota or an admission rule,
	// unless it is one that would grant more than the release holds.
	byRBAC := request.Method == http.MethodGet || strings.HasPrefix(request.URL.Path, "/apis/"+rbacv1.GroupName+"/")
	if err != nil || response.StatusCode != http.StatusForbidden || !byRBAC {
		return response, err
	}
	return explained(response, explanation)
}

// explained adds to the message of a refusal.
func explained(response *http.Response, explanation error) (*http.Response, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxStatus))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	status := &metav1.Status{}
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, status); err == nil {
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		status.Message += ". " + explanation.Error()
		if body, err = json.Marshal(status); err != nil {
			return nil, err
		}
		response.Header.Set("Content-Type", "application/json")
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}
