package sets

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/suspension"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// Brief is a set in a list.
type Brief struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Ready is Unknown while the condition is about an earlier spec.
	Ready           metav1.ConditionStatus `json:"ready"`
	Reason          string                 `json:"reason"`
	Message         string                 `json:"message"`
	Suspended       bool                   `json:"suspended"`
	Chart           string                 `json:"chart"`
	Version         string                 `json:"version"`
	Revision        string                 `json:"revision"`
	CurrentWave     string                 `json:"currentWave"`
	ReadyClusters   int32                  `json:"readyClusters"`
	DesiredClusters int32                  `json:"desiredClusters"`
	Created         metav1.Time            `json:"created"`
	// PendingRemoval is null where there is none.
	PendingRemoval *v1alpha1.Removal `json:"pendingRemoval"`
	// Suspension is null unless the set is suspended.
	Suspension *Suspension `json:"suspension"`
}

// Suspension says why a set is suspended, and until when.
type Suspension struct {
	Reason string `json:"reason"`
	// Until is null if the suspension has no end.
	Until *metav1.Time `json:"until"`

	terms suspension.Terms
}

func suspensionOf(set *v1alpha1.HelmReleaseSet) *Suspension {
	if !set.Spec.Suspend {
		return nil
	}
	terms, _ := suspension.Of(set) // The set's events tell of a mistake.
	described := &Suspension{Reason: terms.Reason, terms: terms}
	if !terms.Until.IsZero() {
		described.Until = new(metav1.NewTime(terms.Until))
	}
	return described
}

func (s Suspension) String() string { return "Suspended" + s.terms.Clause() }

// BriefOf describes a set by its status.
func BriefOf(set *v1alpha1.HelmReleaseSet) Brief {
	sum, ready := set.Status, releaseset.Condition(set, v1alpha1.ReadyCondition)
	if ready.Status == "" {
		ready = metav1.Condition{
			Status:  metav1.ConditionUnknown,
			Reason:  "Pending",
			Message: "No controller has taken up this spec yet",
		}
	}
	return Brief{
		Namespace:       set.Namespace,
		Name:            set.Name,
		Ready:           ready.Status,
		Reason:          ready.Reason,
		Message:         ready.Message,
		Suspended:       set.Spec.Suspend,
		Chart:           sum.Poll.Chart,
		Version:         sum.Version,
		Revision:        sum.Revision,
		CurrentWave:     sum.CurrentWave,
		ReadyClusters:   sum.ReadyClusters,
		DesiredClusters: sum.DesiredClusters,
		Created:         set.CreationTimestamp,
		PendingRemoval:  sum.PendingRemoval,
		Suspension:      suspensionOf(set),
	}
}

// Detail is a set with every one of its clusters.
type Detail struct {
	Brief
	Conditions []metav1.Condition `json:"conditions"`
	Waves      []Wave             `json:"waves"`
	// Removing are the clusters that no target has any more.
	Removing []Cluster           `json:"removing"`
	History  []v1alpha1.Revision `json:"history"`
	Events   []describe.Event    `json:"events"`
}

// Wave is one target.
type Wave struct {
	Name  string             `json:"name"`
	Phase v1alpha1.WavePhase `json:"phase"`
	// SoakUntil, Approval and Rejection are null where there is none.
	SoakUntil *metav1.Time       `json:"soakUntil"`
	Approval  *v1alpha1.Approval `json:"approval"`
	Rejection *v1alpha1.Approval `json:"rejection"`
	Clusters  []Cluster          `json:"clusters"`
}

// Cluster is one cluster's release.
type Cluster struct {
	Name        string                `json:"name"`
	HelmRelease string                `json:"helmRelease"`
	State       v1alpha1.ClusterState `json:"state"`
	Reason      string                `json:"reason"`
	Message     string                `json:"message"`
	// Version is that of its newest Helm revision, and Revision the set's that it has been given.
	Version  string `json:"version"`
	Revision string `json:"revision"`
}

// Describe reads the set's clusters and HelmReleases. omission says what it has had to leave out.
func (s Set) Describe(ctx context.Context) (d Detail, omission string, err error) {
	releases, err := s.releases(ctx)
	if err != nil {
		return d, "", err
	}
	var observed releaseset.Observation
	switch clusters, err := s.clusters(ctx); {
	case apierrors.IsForbidden(err):
		observed = releaseset.ObserveChildren(s.HelmReleaseSet, releases)
		if int(s.Status.DesiredClusters) > len(releaseset.Children(s.HelmReleaseSet, releases)) {
			omission = fmt.Sprintf("Clusters that have no HelmRelease yet are left out: %v", err)
		}
	case err != nil:
		return d, "", fmt.Errorf("listing the clusters of %s: %w", s, err)
	default:
		// Accepted tells of a mistake.
		observed, _ = releaseset.Observe(s.HelmReleaseSet, clusters, releases)
	}
	d = Detail{
		Brief:      BriefOf(s.HelmReleaseSet),
		Conditions: append([]metav1.Condition{}, s.Status.Conditions...),
		Waves:      []Wave{},
		Removing:   s.describe("", observed.Leavers),
		History:    append([]v1alpha1.Revision{}, s.Status.History...),
		Events:     []describe.Event{},
	}
	for _, wave := range observed.Waves {
		w := Wave{Name: wave.Name, Phase: v1alpha1.WaveWaiting, Clusters: s.describe(wave.Name, wave.Members)}
		if known := s.Wave(wave.Name); known != nil {
			w.Phase, w.SoakUntil = known.Phase, known.SoakUntil
			w.Approval, w.Rejection = known.Approval, known.Rejection
		}
		d.Waves = append(d.Waves, w)
	}
	return d, omission, nil
}

func (s Set) describe(wave string, members []releaseset.Member) []Cluster {
	clusters := make([]Cluster, len(members))
	for i, m := range members {
		told := m.Describe(s.HelmReleaseSet, wave)
		clusters[i] = Cluster{
			Name:     told.Name,
			State:    told.State,
			Reason:   told.Reason,
			Message:  told.Message,
			Version:  m.Version(),
			Revision: m.Record.Revision,
		}
		if m.Child != nil {
			clusters[i].HelmRelease = m.Child.Name
		}
	}
	return clusters
}

// clusters reads only metadata.
func (s Set) clusters(ctx context.Context) ([]releaseset.Cluster, error) {
	list := func(kind schema.GroupVersionKind) ([]metav1.PartialObjectMetadata, error) {
		found := &metav1.PartialObjectMetadataList{}
		found.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := s.Client.List(ctx, found, client.InNamespace(s.Namespace))
		return found.Items, err
	}
	secrets, err := list(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err != nil {
		return nil, err
	}
	var described []metav1.PartialObjectMetadata
	if releaseset.UsesCAPI(secrets) {
		mapping, err := s.Mapper.RESTMapping(releaseset.CAPICluster)
		if err == nil {
			described, err = list(mapping.GroupVersionKind)
		}
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
	}
	return releaseset.Clusters(secrets, described), nil
}
