package chartcopy

import (
	"context"
	"encoding/json"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/installed"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// A revision's values files are kept as its chart is, as one more copy whose archive is their JSON.

// ValuesID returns the ID of the copy of some values files, given as JSON.
func ValuesID(files []byte) string { return Copy{Archive: files}.ID() }

// WriteValues stores such a copy. It may be left out, with ErrQuota.
func (s Store) WriteValues(ctx context.Context, files []byte) error {
	return s.Write(ctx, artifact.Chart{Copy: ValuesID(files)}, files)
}

// StandIn returns the copy, among kept, of the file that an entry of hr's names. It returns false if there is none,
// or if it was signed and a signature check has failed since.
func StandIn(hr *helmv2.HelmRelease, kept []valuesfile.File, entry valuesfile.Ref) (valuesfile.File, bool) {
	file, found := valuesfile.Find(kept, entry)
	return file, found && !isRefused(hr, file.Verified)
}

// Values returns the values files that hr's release was last installed or upgraded with, or ErrMissing.
//
// A rollback does not count. The files that it went back to would be a new desired state,
// which would lift its hold or forget the failure that led to it.
func (s Store) Values(ctx context.Context, hr *helmv2.HelmRelease) ([]valuesfile.File, error) {
	history, err := installed.Revisions(ctx, s.Client, s.Target)
	if err != nil {
		return nil, err
	}
	tried := history.BadRevision()
	if !tried.BelongsTo(hr) {
		return nil, ErrMissing
	}
	found, _, err := s.read(ctx, tried.Labels.ValuesCopy)
	if err != nil {
		return nil, err
	}
	var files []valuesfile.File
	if json.Unmarshal(found.Archive, &files) != nil {
		return nil, ErrMissing
	}
	return files, nil
}
