package action

import (
	"errors"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/release/status"
)

// A record grows after it is created: it gains a description, which may be a long error, and the runs of its hooks.
const (
	maxDescription  = 1024
	roomForOutcome  = 2 * maxDescription
	roomForEachHook = 128
)

var errRecordTooLarge = errors.New(
	"the release is too large for Helm's record of 1 MiB: leave files out with .helmignore, or split the chart")

// roomToGrow returns the bytes that a new record must have to spare.
// A rollback needs none, so that it can restore whatever another tool has stored.
func roomToGrow(record *helmrelease.Release) int {
	if record.Info.Status == helmrelease.StatusPendingRollback {
		return 0
	}
	return roomForOutcome + roomForEachHook*len(record.Hooks)
}

// abridgements make a record smaller, the least loss first. None touches what a rollback or an uninstall applies.
var abridgements = []func(*helmrelease.Release){
	func(record *helmrelease.Release) {
		record.Info.Description = status.Truncate(record.Info.Description, maxDescription)
	},
	func(record *helmrelease.Release) {
		info := record.Info
		info.Description = ""
		info.FirstDeployed = info.FirstDeployed.Truncate(time.Second)
		info.LastDeployed = info.LastDeployed.Truncate(time.Second)
		info.Deleted = info.Deleted.Truncate(time.Second)
	},
	func(record *helmrelease.Release) { record.Info.Notes = "" },
	func(record *helmrelease.Release) {
		hooks := make([]*helmrelease.Hook, len(record.Hooks))
		for i, hook := range record.Hooks {
			hooks[i] = new(*hook)
			hooks[i].LastRun = helmrelease.HookExecution{}
		}
		record.Hooks = hooks
	},
}

// compressToFit returns the data of a record's Secret. A record that must have room to grow is stored whole or not
// at all. Any other is abridged as far as need be, since a status that can't be stored would leave the release stuck.
func compressToFit(record *helmrelease.Release, method string, room int) ([]byte, error) {
	abridged := *record
	abridged.Info = new(*record.Info)
	for next := 0; ; next++ {
		data, err := compress(&abridged, method)
		if err != nil || len(data)+room <= corev1.MaxSecretSize {
			return data, err
		}
		if room > 0 || next == len(abridgements) {
			return nil, errRecordTooLarge
		}
		abridgements[next](&abridged)
	}
}
