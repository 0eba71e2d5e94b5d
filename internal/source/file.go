package source

import (
	"context"
	"errors"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// A values file goes the way of a chart: the same want, checks and job, with one file in the place of the archive.

// FileView is what is known of a values file.
type FileView struct {
	// File is the last good answer, or nil. It is never decrypted.
	File *valuesfile.File
	// Err is that of the latest poll or fetch. It names the file.
	Err error
}

// fileRequest is one entry of a HelmRelease's annotation.
type fileRequest struct {
	valuesfile.Ref
	// release asks the entry's source for a chart, as the HelmRelease's identity.
	// It has none of the annotations, which are about the real chart.
	release *helmv2.HelmRelease
	pin     *v1alpha1.ValuesFile
}

// fileRequests returns one for each of hr's files. pins come before those of a HelmReleaseSet.
func fileRequests(hr *helmv2.HelmRelease, pins valuesfile.Pins) ([]*fileRequest, error) {
	refs, err := valuesfile.Refs(hr)
	if err != nil || len(refs) == 0 {
		return nil, err
	}
	ofSet, err := valuesfile.PinnedBySet(hr)
	if err != nil {
		return nil, err
	}
	pins = slices.Concat(pins, ofSet)
	requests := make([]*fileRequest, len(refs))
	for i, entry := range refs {
		requests[i] = newFileRequest(hr, entry)
		requests[i].pin = pins.Of(entry)
	}
	return requests, nil
}

func newFileRequest(hr *helmv2.HelmRelease, entry valuesfile.Ref) *fileRequest {
	source := ref{entry.Source.Kind, entry.SourceNamespace(hr), entry.Source.Name}
	release := askingFor(source)
	release.ObjectMeta = metav1.ObjectMeta{Namespace: hr.Namespace, Name: hr.Name}
	release.Spec.ServiceAccountName, release.Spec.KubeConfig = hr.Spec.ServiceAccountName, hr.Spec.KubeConfig.DeepCopy()
	return &fileRequest{Ref: entry, release: release}
}

func (f *fileRequest) source() ref {
	return ref{f.Source.Kind, f.SourceNamespace(f.release), f.Source.Name}
}

// isPinnedAbsent says that there is nothing to ask the source.
func (f *fileRequest) isPinnedAbsent() bool { return f.pin != nil && f.pin.Digest == "" }

// keepsHistory says whether the source can yield an earlier revision.
func (f *fileRequest) keepsHistory() bool {
	return f.Source.Kind == sourcev1.GitRepositoryKind || f.Source.Kind == sourcev1.OCIRepositoryKind
}

// describe is the package's describe, with the refusals worded for a values file.
func (f *fileRequest) describe(ctx context.Context, get getter, opts Options) (*want, error) {
	source, revision := f.source(), ""
	if source.Namespace != f.release.Namespace && !opts.AllowCrossNamespace {
		return nil, failure.Stall(failure.AccessDenied,
			"the policy forbids references across namespaces: create the source in %s", f.release.Namespace)
	}
	if f.pin != nil && f.keepsHistory() {
		revision = f.pin.Revision
	}
	w, err := describe(ctx, get, f.release, revision, opts)
	if err != nil && opts.RequireVerified {
		opts.RequireVerified = false
		if _, otherwise := describe(ctx, get, f.release, revision, opts); otherwise == nil {
			return nil, f.unverified()
		}
	}
	if err != nil {
		return nil, err
	}
	w.Whole, w.File, w.isFilePinned = true, f.Path, f.pin != nil
	return w, nil
}

func (f *fileRequest) unverified() error {
	fix := "set its spec.verify"
	if !f.keepsHistory() {
		fix = "this kind of source has no signatures, so publish the file to Git or a registry"
	}
	return failure.New(failure.VerificationError,
		"the policy's requireVerifiedCharts covers values files, and nothing verifies %s: %s", f.source(), fix)
}

// holdFileIfSuspended is holdIfSuspended for a file. Without a pin, nothing tells at which revision to stay.
func (w *want) holdFileIfSuspended() error {
	if !w.suspended || w.isFilePinned {
		return nil
	}
	return failure.New(failure.SourceNotReady, "%s: %w", w.subject(), suspendedFileError{})
}

type suspendedFileError struct{}

func (suspendedFileError) Error() string {
	return "it is suspended, and the file can't be had without moving on: set its spec.suspend to false"
}

func (suspendedFileError) Is(target error) bool { return target == errSuspended }

// IsSuspended says whether an error is only that a suspended source may not be asked.
func IsSuspended(err error) bool { return errors.Is(err, errSuspended) }

// view makes the answer to the request of the last good file, which may be nil, and the latest error.
func (f *fileRequest) view(got *built, err error) FileView {
	missing, isMissing := errors.AsType[missingError](err)
	mayBeAbsent := f.Optional && f.pin == nil
	switch {
	case f.isPinnedAbsent(), isMissing && missing.ref == f.source() && mayBeAbsent:
		return FileView{File: new(valuesfile.Absent(f.Ref))}
	case got == nil:
		return FileView{Err: f.Wrap(err)}
	case got.unreadable != nil:
		return FileView{Err: f.Wrap(failure.New(failure.ValuesError, "%w", got.unreadable))}
	case f.pin != nil && f.pin.Digest != got.chart.Variant && err == nil:
		return FileView{Err: f.Wrap(failure.New(failure.SourceNotReady,
			"%s no longer has the content that the release is pinned to", f.source()))}
	case f.pin != nil && f.pin.Digest != got.chart.Variant:
		return FileView{Err: f.Wrap(err)}
	}
	file := valuesfile.Absent(f.Ref)
	file.Digest, file.Text, file.URL = got.chart.Variant, got.archive, got.chart.URL
	file.Verified, file.VerifiedUntil = got.chart.Verified, got.chart.VerifiedUntil
	if f.keepsHistory() {
		file.Revision = got.chart.Revision
	}
	return FileView{File: &file, Err: f.Wrap(err)}
}

// outcome is view for a single fetch.
func (f *fileRequest) outcome(got built, err error) FileView {
	if err != nil {
		return f.view(nil, err)
	}
	return f.view(&got, nil)
}

// MayStandIn says whether a copy of a file was fetched from the source that an entry of hr's now names, passed the
// checks that now apply, and has the content that is pinned, if any. It contacts no source.
func MayStandIn(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, entry valuesfile.Ref, kept valuesfile.File,
	pins valuesfile.Pins, opts Options,
) bool {
	ofSet, err := valuesfile.PinnedBySet(hr)
	if pin := slices.Concat(pins, ofSet).Of(entry); err != nil || pin != nil && pin.Digest != kept.Digest {
		return false
	}
	query, err := Query(ctx, objects, newFileRequest(hr, entry).release, opts)
	return err == nil && query == kept.Query && !kept.Expired()
}

// checkFileAccess is CheckAccess for the sources of hr's values files.
func checkFileAccess(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, opts Options) error {
	requests, err := fileRequests(hr, nil)
	for _, request := range requests {
		if _, err := request.describe(ctx, reading(objects), opts); err != nil {
			if refused := request.view(nil, err).Err; refused != nil {
				return refused
			}
		}
	}
	return err
}
