package describe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Presence says whether the HelmRelease that an object names is in the object's cluster.
type Presence string

// The presences.
const (
	Present Presence = "present"
	Absent  Presence = "absent"
	// Unreadable means that the user may not read it.
	Unreadable Presence = "unreadable"
)

// Owner is the HelmRelease that an object comes from.
type Owner struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Presence  Presence `json:"presence"`
	// ReleaseName and TargetNamespace are those of the Helm release.
	ReleaseName     string `json:"releaseName"`
	TargetNamespace string `json:"targetNamespace"`
	// Chain leads from the object that was asked about, through its owners, to the release's own.
	Chain []Object `json:"chain"`
}

// search walks up an object's owner references.
type search struct {
	client client.Reader
	seen   map[types.UID]bool
	// marked is the highest object so far that names a HelmRelease which does not list it: a hook, say.
	marked *Owner
	// release is the Helm release of an object that names no HelmRelease.
	release client.ObjectKey
	// obstacle is the first thing that could not be read.
	obstacle error
}

// OwnerOf finds the HelmRelease that an object, or one of its owners, comes from. Controllers copy labels to what they
// make, so the nearest object that a HelmRelease lists counts, or else the highest that bears its marks.
func OwnerOf(ctx context.Context, cluster client.Reader, object Object) (Owner, error) {
	live, err := metadataOf(ctx, cluster, object)
	if err != nil {
		return Owner{}, err
	}
	object.Namespace = live.Namespace
	s := search{client: cluster, seen: map[types.UID]bool{}}
	switch found := cmp.Or(s.climb(ctx, []Object{object}, live), s.marked); {
	case found != nil:
		return *found, nil
	case s.obstacle != nil:
		return Owner{}, fmt.Errorf("the owner of %s can't be found: %w", object, s.obstacle)
	case s.release.Name != "":
		return Owner{}, fmt.Errorf(
			"%s comes from Helm release %s, which no HelmRelease in this cluster has",
			object, s.release,
		)
	}
	return Owner{}, fmt.Errorf(
		"%s comes from no HelmRelease: neither it nor any of its owners bears a release's marks",
		object,
	)
}

// climb returns the HelmRelease that lists the last of chain, which is live, or one of its owners.
func (s *search) climb(ctx context.Context, chain []Object, live *metav1.PartialObjectMetadata) *Owner {
	s.seen[live.UID] = true
	if owner, hr := s.named(ctx, live); owner != nil {
		owner.Chain = chain
		if hr != nil && lists(hr, chain[len(chain)-1]) {
			return owner
		}
		if s.marked == nil || len(chain) > len(s.marked.Chain) {
			s.marked = owner
		}
	}
	references := live.OwnerReferences
	if controller := metav1.GetControllerOf(live); controller != nil {
		references = append([]metav1.OwnerReference{*controller}, references...)
	}
	for _, reference := range references {
		if s.seen[reference.UID] {
			continue
		}
		object := Object{
			APIVersion: reference.APIVersion,
			Kind:       reference.Kind,
			Namespace:  live.Namespace,
			Name:       reference.Name,
		}
		parent, err := metadataOf(ctx, s.client, object)
		if s.failed(err) || parent.UID != reference.UID {
			continue
		}
		object.Namespace = parent.Namespace
		if owner := s.climb(ctx, append(slices.Clip(chain), object), parent); owner != nil {
			return owner
		}
	}
	return nil
}

// failed notes an error, unless it says only that there is no such thing.
func (s *search) failed(err error) bool {
	if !kube.Missing(err) {
		s.obstacle = cmp.Or(s.obstacle, err)
	}
	return err != nil
}

// named returns the owner that an object's marks name, if any, and that HelmRelease if it can be read.
func (s *search) named(ctx context.Context, live *metav1.PartialObjectMetadata) (*Owner, *helmv2.HelmRelease) {
	key := client.ObjectKey{
		Namespace: live.Labels[names.OriginNamespaceLabel],
		Name:      live.Labels[names.OriginNameLabel],
	}
	helm := ownership.Release(live)
	var (
		hr  *helmv2.HelmRelease
		err error
	)
	switch {
	case key.Name != "" && key.Namespace != "":
		hr, err = s.labelled(ctx, key)
	case helm.Name != "":
		// An adopted release's objects get the labels only with its next upgrade.
		s.release = helm
		if hr, err = s.adopter(ctx, helm); s.failed(err) || hr == nil {
			return nil, nil
		}
	default:
		return nil, nil
	}
	owner := &Owner{
		Namespace:       key.Namespace,
		Name:            key.Name,
		Presence:        Absent,
		ReleaseName:     helm.Name,
		TargetNamespace: helm.Namespace,
	}
	switch {
	case hr != nil:
		target := targetOf(hr)
		owner.Namespace, owner.Name, owner.Presence = hr.Namespace, hr.Name, Present
		owner.ReleaseName = cmp.Or(helm.Name, target.Name)
		owner.TargetNamespace = cmp.Or(helm.Namespace, target.Namespace)
	case err != nil && !kube.Missing(err):
		owner.Presence = Unreadable
	}
	return owner, hr
}

func (s *search) labelled(ctx context.Context, key client.ObjectKey) (*helmv2.HelmRelease, error) {
	hr := &helmv2.HelmRelease{}
	err := s.client.Get(ctx, key, hr)
	if apierrors.IsNotFound(err) && len(key.Name) >= validation.LabelValueMaxLength-1 {
		// The name may have been cut to fit the label.
		return s.first(ctx, key.Namespace, func(hr helmv2.HelmRelease) bool {
			return names.LabelValue(hr.Name) == key.Name
		})
	} else if err != nil {
		return nil, err
	}
	return hr, nil
}

// adopter looks for the HelmRelease whose status records a Helm release in this cluster.
func (s *search) adopter(ctx context.Context, helm client.ObjectKey) (*helmv2.HelmRelease, error) {
	records := func(hr helmv2.HelmRelease) bool {
		target, recorded := releaseref.RecordedTarget(&hr)
		return recorded && hr.Spec.KubeConfig == nil && target.Name == helm.Name && target.Namespace == helm.Namespace
	}
	hr, err := s.first(ctx, "", records)
	if apierrors.IsForbidden(err) {
		if hr, _ = s.first(ctx, helm.Namespace, records); hr != nil {
			return hr, nil
		}
	}
	return hr, err
}

func (s *search) first(
	ctx context.Context,
	namespace string,
	wanted func(helmv2.HelmRelease) bool,
) (*helmv2.HelmRelease, error) {
	var list helmv2.HelmReleaseList
	err := s.client.List(ctx, &list, client.InNamespace(namespace))
	if i := slices.IndexFunc(list.Items, wanted); i >= 0 {
		return &list.Items[i], nil
	}
	return nil, err
}

func lists(hr *helmv2.HelmRelease, object Object) bool {
	return hr.Status.Inventory != nil &&
		slices.ContainsFunc(hr.Status.Inventory.Entries, func(entry helmv2.ResourceRef) bool {
			return same(Object(decide.InventoryRef(entry)), object)
		})
}

// Print draws the way from the HelmRelease down to the object.
func (o Owner) Print(out *console.Console) {
	out.Heading("HelmRelease %s/%s", o.Namespace, o.Name)
	for depth := range o.Chain {
		out.Printf("%s└─ %s", strings.Repeat("   ", depth), o.Chain[len(o.Chain)-1-depth])
	}
	switch o.Presence {
	case Absent:
		out.Printf(
			"That HelmRelease is not in this cluster. It was deleted, is in another, or was given to helmrun apply",
		)
	case Unreadable:
		out.Printf("That is what the labels say: the HelmRelease itself can't be read")
	case Present:
	}
}
