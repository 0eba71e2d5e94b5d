// Package installed finds the version of a release's chart in Helm's records, for when the HelmRelease's status does
// not tell. A version such as 2020.1 loses to any of three parts, unless a release is known to be on it.
package installed

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/semver"
)

// maxRecord is far above what a Secret's worth of an honest record unpacks to.
const maxRecord = 128 << 20

// NewestRevision returns a release's newest revision as its record's labels describe it, or a zero one.
func NewestRevision(ctx context.Context, records client.Reader, target releaseref.Target) (decide.Revision, error) {
	history, err := Revisions(ctx, records, target)
	return history.Last(), err
}

// Revisions returns a release's revisions, newest first, as their records' labels describe them.
func Revisions(ctx context.Context, records client.Reader, target releaseref.Target) (decide.History, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := records.List(ctx, list,
		client.InNamespace(target.StorageNamespace), client.MatchingLabels{"owner": "helm", "name": target.Name})
	if err != nil {
		return nil, fmt.Errorf("listing the records of Helm release %s: %w", target, err)
	}
	var history decide.History
	for _, record := range list.Items {
		if number, _ := strconv.Atoi(record.Labels["version"]); number > 0 {
			state, labels := decide.State(record.Labels["status"]), decide.ParseLabels(record.Labels)
			history = append(history, decide.Revision{Number: number, State: state, Labels: labels})
		}
	}
	slices.SortFunc(history, func(a, b decide.Revision) int { return b.Number - a.Number })
	return history, nil
}

// FromIndex says whether chart may have been chosen from an index, the one place that has short versions to rank.
func FromIndex(chart artifact.Chart) bool { return chart.OCIDigest == "" && chart.Location == "" }

// InStatus says whether hr's status has last as its newest revision.
func InStatus(hr *helmv2.HelmRelease, last decide.Revision) bool {
	latest := hr.Status.History.Latest()
	return latest != nil && latest.Version == last.Number
}

// Overlooked returns the chart of last, the newest revision, if that has a short version which the source was not
// told of when it chose found. Otherwise it returns nil. It reads the record only if its labels leave doubt.
func Overlooked(
	ctx context.Context,
	records client.Reader,
	hr *helmv2.HelmRelease,
	last decide.Revision,
	found artifact.Chart,
) (*helmv2.Snapshot, error) {
	isFound := last.Labelled() && last.Labels.Chart == decide.Desired{Chart: found}.Labels(hr).Chart
	if last.Number == 0 || last.State == decide.Uninstalled || InStatus(hr, last) || isFound || !FromIndex(found) {
		return nil, nil
	}
	target := releaseref.TargetOf(hr)
	key := client.ObjectKey{
		Namespace: target.StorageNamespace,
		Name:      fmt.Sprintf("sh.helm.release.v1.%s.v%d", target.Name, last.Number),
	}
	var secret corev1.Secret
	if err := records.Get(ctx, key, &secret); client.IgnoreNotFound(err) != nil {
		return nil, failure.New(failure.StateError, "reading Helm's record %s: %w", key, err)
	}
	name, version := chartIn(secret.Data["release"])
	if name != found.Name || version == found.Version || semver.IsFull(version) {
		return nil, nil
	}
	return &helmv2.Snapshot{Version: last.Number, ChartName: name, ChartVersion: version}, nil
}

// Told returns hr as the source should see it: with recorded, which may be nil, as its history.
func Told(hr *helmv2.HelmRelease, recorded *helmv2.Snapshot) *helmv2.HelmRelease {
	if recorded == nil {
		return hr
	}
	told := *hr
	told.Status.History = helmv2.Snapshots{recorded}
	return &told
}

// chartIn does without Helm's storage, which the fetch step must not link.
// A damaged record has no chart. Whoever reads the history reports it.
func chartIn(record []byte) (name, version string) {
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record)))
	if err != nil {
		return "", ""
	}
	var release struct {
		Chart struct {
			Metadata struct{ Name, Version string }
		}
	}
	if json.NewDecoder(io.LimitReader(text, maxRecord)).Decode(&release) != nil {
		return "", ""
	}
	return release.Chart.Metadata.Name, release.Chart.Metadata.Version
}
