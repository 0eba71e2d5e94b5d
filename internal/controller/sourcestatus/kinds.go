package sourcestatus

import (
	"encoding/json"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// kind is a kind of source. An ExternalArtifact is not one here: its status is its producer's.
type kind struct {
	name   string
	object client.Object
	list   client.ObjectList
	// fetchFailed is Flux's reason for a source of this kind that doesn't answer, or refuses.
	fetchFailed string
}

func kinds() []kind {
	return []kind{
		{
			sourcev1.HelmRepositoryKind, &sourcev1.HelmRepository{}, &sourcev1.HelmRepositoryList{},
			fluxmeta.FailedReason,
		},
		{
			sourcev1.OCIRepositoryKind, &sourcev1.OCIRepository{}, &sourcev1.OCIRepositoryList{},
			sourcev1.OCIPullFailedReason,
		},
		{
			sourcev1.GitRepositoryKind, &sourcev1.GitRepository{}, &sourcev1.GitRepositoryList{},
			sourcev1.GitOperationFailedReason,
		},
		{sourcev1.BucketKind, &sourcev1.Bucket{}, &sourcev1.BucketList{}, sourcev1.BucketOperationFailedReason},
		{sourcev1.HelmChartKind, &sourcev1.HelmChart{}, &sourcev1.HelmChartList{}, chartPullErrorReason},
	}
}

func (k kind) gvk() schema.GroupVersionKind { return sourcev1.GroupVersion.WithKind(k.name) }
func (k kind) newObject() client.Object     { return k.object.DeepCopyObject().(client.Object) }
func (k kind) newList() client.ObjectList   { return k.list.DeepCopyObject().(client.ObjectList) }

// sourceObject is a source of any kind, with the fields that its status depends on.
type sourceObject struct {
	kind              kind
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Type is a HelmRepository's, and SourceRef a HelmChart's.
		Type      string                                 `json:"type"`
		SourceRef sourcev1.LocalHelmChartSourceReference `json:"sourceRef"`
		Suspend   bool                                   `json:"suspend"`
	} `json:"spec"`
	Status sourceStatus `json:"status"`
}

// sourceStatus is all that helmrun puts in a status.
type sourceStatus struct {
	ObservedGeneration     int64              `json:"observedGeneration,omitempty"`
	Conditions             []metav1.Condition `json:"conditions,omitempty"`
	Artifact               *fluxmeta.Artifact `json:"artifact,omitempty"`
	LastHandledReconcileAt string             `json:"lastHandledReconcileAt,omitempty"`
	ObservedChartName      string             `json:"observedChartName,omitempty"`
}

// read goes through JSON, as the kinds' types have these fields in common and no interface for them.
func (k kind) read(object client.Object) (*sourceObject, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	s := &sourceObject{kind: k}
	return s, json.Unmarshal(data, s)
}

// isStatic says that it is a HelmRepository of type oci.
// source-controller puts no finalizer on one, and empties its status.
func (s *sourceObject) isStatic() bool { return s.Spec.Type == sourcev1.HelmRepositoryTypeOCI }

func (s *sourceObject) isChart() bool { return s.kind.name == sourcev1.HelmChartKind }

// isPackaged says that it is a HelmChart that is built from the files of Git or a bucket.
func (s *sourceObject) isPackaged() bool {
	return s.isChart() && s.Spec.SourceRef.Kind != sourcev1.HelmRepositoryKind
}

func (s *sourceObject) request() string { return s.Annotations[fluxmeta.ReconcileRequestAnnotation] }

func (s *sourceObject) String() string { return s.kind.name + " " + s.Namespace + "/" + s.Name }

// isEmpty allows for the CRDs' default, an observedGeneration of -1.
func (s sourceStatus) isEmpty() bool { return s.ObservedGeneration <= 0 && len(s.Conditions) == 0 }

func (s sourceStatus) revision() string {
	if s.Artifact == nil {
		return ""
	}
	return s.Artifact.Revision
}
