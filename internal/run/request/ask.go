package request

import (
	"strconv"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
)

// decision says what to do with one HelmRelease: write an annotation, or if key is empty, leave it alone.
type decision struct {
	key, value string
	// says completes the sentence "HelmRelease NAME ...".
	says string
	// later marks an obstacle that should soon be gone.
	later bool
}

type asker func(*helmv2.HelmRelease) decision

func reconcile(hr *helmv2.HelmRelease) decision {
	switch {
	case !hr.DeletionTimestamp.IsZero():
		return decision{says: "is being deleted"}
	case hr.Spec.Suspend:
		return decision{says: "is suspended"}
	case decide.RequestOpen(hr):
		return decision{
			says: "has an open request to force or reset, which this one would cancel. " +
				"Its next poll will find the change",
			later: true,
		}
	}
	return decision{
		key:   fluxmeta.ReconcileRequestAnnotation,
		value: time.Now().UTC().Format(time.RFC3339Nano),
		says:  "to be reconciled",
	}
}

// rollBack asks for a revision, or with 0 for the last good one. Senders repeat themselves, and a repeat must not
// take a release further back.
func rollBack(revision int) asker {
	return func(hr *helmv2.HelmRelease) decision {
		_, asked := rollbackrequest.Open(hr)
		key := rollbackrequest.Annotation(hr)
		switch {
		case !hr.DeletionTimestamp.IsZero():
			return decision{says: "is being deleted"}
		case revision > 0:
			number := strconv.Itoa(revision)
			return decision{key: key, value: number, says: "to be rolled back to revision " + number}
		case asked:
			return decision{says: "is being rolled back already"}
		case status.Held(hr):
			return decision{says: "is held after a rollback. To go further back, name a revision"}
		}
		return decision{key: key, value: names.PreviousRevision, says: "to be rolled back to its last good revision"}
	}
}
