package releaseset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// DesiredMember is what a revision has for one cluster. It is cheap to make and to compare, unlike the HelmRelease
// itself.
type DesiredMember struct {
	revision *Revision
	wave     string
	cluster  Cluster
	spec     *helmv2.HelmReleaseSpec
	// computed are the results of the expressions.
	computed []json.RawMessage
}

// For returns what a cluster in a wave should have.
func (r *Revision) For(ctx context.Context, wave string, c Cluster) (DesiredMember, error) {
	made, err := r.waveSpecFor(wave, c)
	if err != nil {
		return DesiredMember{}, err
	}
	o := DesiredMember{revision: r, wave: wave, cluster: c, spec: made.spec}
	variables := map[string]any{
		"cluster": map[string]any{"name": c.Name, "labels": c.Labels, "annotations": c.Annotations},
	}
	for _, e := range made.exprs {
		values, err := e.Eval(ctx, variables)
		if err != nil {
			return DesiredMember{}, Invalid(e.field,
				"for cluster %s: %v. For a label that may be missing, write cluster.labels[?'key'].orValue('')",
				c.Name, err)
		}
		o.computed = append(o.computed, values)
	}
	return o, nil
}

func (r *Revision) waveSpecFor(wave string, c Cluster) (*waveSpec, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	if made := r.compiled.waves[wave]; made != nil {
		return made, nil
	}
	// The wave is newer than the revision, whose own targets then say which overrides the cluster is due.
	i := r.compiled.find(c)
	if i < 0 {
		return nil, fmt.Errorf("revision %s has no target for cluster %s", r.ID(), c.Name)
	}
	return r.compiled.waves[r.Targets[i].Name], nil
}

// Sample returns the member for a wave with nothing computed, for checks that hold for all its clusters.
// The revision must have passed Check.
func (r *Revision) Sample(wave string) DesiredMember {
	return DesiredMember{revision: r, wave: wave, cluster: localCluster(), spec: r.compiled.waves[wave].spec}
}

func (d DesiredMember) digest() string {
	return digest(
		d.revision.ID(),
		d.revision.Pin+d.revision.FilePins,
		d.wave,
		d.cluster.Secret,
		d.cluster.Annotations[v1alpha1.KubeConfigKeyAnnotation],
		d.computed,
	)
}

func releaseName(set *v1alpha1.HelmReleaseSet, spec *helmv2.HelmReleaseSpec) string {
	return cmp.Or(spec.ReleaseName, names.Shorten(set.Name, releaseref.MaxReleaseName))
}

// Release returns the HelmRelease that the member should have, with no owner.
func (d DesiredMember) Release(set *v1alpha1.HelmReleaseSet) (*helmv2.HelmRelease, error) {
	template := d.revision.Template.Metadata
	hr := &helmv2.HelmRelease{
		TypeMeta: metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   set.Namespace,
			Name:        ChildName(set.Name, d.cluster.Name),
			Labels:      map[string]string{},
			Annotations: map[string]string{},
		},
		Spec: *d.spec.DeepCopy(),
	}
	maps.Copy(hr.Labels, template.Labels)
	maps.Copy(hr.Labels, map[string]string{
		v1alpha1.SetLabel:     names.LabelValue(set.Name),
		v1alpha1.ClusterLabel: names.LabelValue(d.cluster.Name),
		v1alpha1.WaveLabel:    d.wave,
	})
	maps.Copy(hr.Annotations, template.Annotations)
	if d.revision.Pin != "" {
		hr.Labels[v1alpha1.RevisionLabel] = d.revision.ID()
		hr.Annotations[names.SourceRevisionAnnotation] = d.revision.Pin
	}
	if d.revision.FilePins != "" {
		hr.Annotations[v1alpha1.ValuesFilesAnnotation] = d.revision.FilePins
	}
	if snapshots := d.revision.snapshotsAnnotation(d.spec); snapshots != "" {
		hr.Annotations[v1alpha1.SnapshotsAnnotation] = snapshots
	}
	hr.Spec.ReleaseName = releaseName(set, d.spec)
	if d.cluster.Secret != "" {
		hr.Spec.KubeConfig = &fluxmeta.KubeConfigReference{
			SecretRef: &fluxmeta.SecretKeyReference{
				Name: d.cluster.Secret,
				Key:  d.cluster.Annotations[v1alpha1.KubeConfigKeyAnnotation],
			},
		}
	}
	for _, computed := range d.computed {
		values := cmp.Or(hr.Spec.Values, &apiextensionsv1.JSON{Raw: []byte("{}")})
		merged, err := jsonpatch.MergePatch(values.Raw, computed)
		if err != nil {
			return nil, fmt.Errorf("merging the computed values of cluster %s: %w", d.cluster.Name, err)
		}
		hr.Spec.Values = &apiextensionsv1.JSON{Raw: merged}
	}
	return hr, nil
}
