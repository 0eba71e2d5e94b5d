// Package workdir owns the format of the files through which a run's steps talk.
// They hold values from Secrets, so the folder should be in memory.
package workdir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// State is what one step leaves for the next, apart from the chart and the values.
type State struct {
	// Run is the engine's name for the run. It may be empty.
	Run string `json:"run,omitempty"`
	// Attempt is 0 unless the controller has started the run. AwaitedSince is then when it did.
	Attempt      int       `json:"attempt,omitempty"`
	AwaitedSince time.Time `json:"awaitedSince,omitzero"`
	// Began is when the run's first step did.
	Began time.Time `json:"began"`
	// Release is the HelmRelease as the run's first step found it. It is nil if that step failed to.
	Release *helmv2.HelmRelease `json:"release,omitempty"`
	// Standalone says that Release is not an object in the cluster.
	Standalone bool          `json:"standalone,omitempty"`
	Policy     policy.Policy `json:"policy"`
	// AllowSchemasAdvice says how to allow remote schemas. It is empty if that is up to the operator's policy.
	AllowSchemasAdvice string `json:"allowSchemasAdvice,omitempty"`
	// TaskParams is set if Release was made from a Task's parameters.
	TaskParams *TaskParams `json:"given,omitempty"`
	// OwnerCheck is set in a run that changes a release without being its HelmRelease.
	OwnerCheck *OwnerCheck `json:"ownerCheck,omitempty"`
	// PlannedAction is what a deploy would do, in a run that only shows it.
	PlannedAction decide.ActionType `json:"foreseen,omitempty"`
	// Origin is for the labels of Helm's record.
	Origin decide.Origin `json:"origin,omitzero"`
	// Secrets are the texts to mask.
	Secrets []string `json:"secrets,omitempty"`
	// RenderSkipped says that the run was started to correct drift, and has not rendered the chart.
	RenderSkipped bool `json:"renderSkipped,omitempty"`
	// Unrendered is the failure of a render that the run did not seem to need.
	Unrendered *status.ActionResult `json:"unrendered,omitempty"`
	// Change is what render has found to do. Plan is the ID of the plan that it must match, in a gated run.
	Change *v1alpha1.PlannedChange `json:"change,omitempty"`
	Plan   string                  `json:"plan,omitempty"`
	// Namespaces are those that the change writes to, as render found them.
	Namespaces []string `json:"namespaces,omitempty"`
	// Lock is held while it is set. Unlocked says that the run went on without one.
	Lock     *lease.Lock   `json:"lock,omitempty"`
	Unlocked bool          `json:"unlocked,omitempty"`
	Report   status.Report `json:"report"`
}

// TaskParams is what a Task's parameters say that a HelmRelease can't.
type TaskParams struct {
	// KubeConfig is the file in the workspace kubeconfig, if that is bound.
	KubeConfig []byte `json:"kubeConfig,omitempty"`
	// ReadOnly says that the run deploys nothing, so that it may look at anyone's release.
	ReadOnly bool `json:"onlooker,omitempty"`
	// KeepValues lays the values over those of the deployed revision.
	KeepValues bool `json:"keepValues,omitempty"`
}

// OwnerCheck says which HelmReleases keep a run from changing their release.
type OwnerCheck struct {
	// IgnoreAll lets the run change any release, and IgnoreSuspended that of a suspended HelmRelease.
	IgnoreAll       bool `json:"ignoreAll,omitempty"`
	IgnoreSuspended bool `json:"ignoreSuspended,omitempty"`
	// Unknown is why it could not be told whether a HelmRelease of the run's own name has the release.
	Unknown string `json:"unknown,omitempty"`
}

// File is the name of a file in the folder.
type File string

// The files.
const (
	// Chart is the chart's archive, as it was verified.
	Chart File = "chart.tgz"
	// ValuesFiles is the HelmRelease's values files, decrypted, as JSON. It is there only if there are any.
	ValuesFiles File = "values-files.json"
	// Values is the composed values, as JSON.
	Values File = "values.json"
	// Checks is the release's MetricChecks with their credentials, once a step has read them.
	Checks File = "checks.json"
	// Record is the run's ReleaseRun, and what has yet to be written to it.
	Record File = "record.json"

	stateFile File = "state.json"
)

// Dir is one run's work folder.
type Dir struct {
	path   string
	memory map[File][]byte
}

// Open returns the folder at path, and makes it if need be.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("making the work folder: %w", err)
	}
	return &Dir{path: path}, nil
}

// InMemory returns a folder for steps that share a process.
func InMemory() *Dir { return &Dir{memory: map[File][]byte{}} }

// Read returns a file that an earlier step wrote.
func (d *Dir) Read(file File) ([]byte, error) {
	data, found := d.memory[file]
	var err error
	if d.memory == nil {
		data, err = os.ReadFile(filepath.Join(d.path, string(file)))
	} else if !found {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s, which an earlier step writes to the same --work-dir: %w", file, err)
	}
	return data, nil
}

// Write replaces a file.
func (d *Dir) Write(file File, data []byte) error {
	if d.memory != nil {
		d.memory[file] = data
		return nil
	}
	if err := os.WriteFile(filepath.Join(d.path, string(file)), data, 0o600); err != nil {
		return fmt.Errorf("writing to the work folder: %w", err)
	}
	return nil
}

// ReadJSON decodes a file. Its error quotes none of it.
func (d *Dir) ReadJSON(file File, into any) error {
	data, err := d.Read(file)
	if err == nil && json.Unmarshal(data, into) != nil {
		return fmt.Errorf("%s in the work folder is damaged", file)
	}
	return err
}

// WriteJSON replaces a file by value.
func (d *Dir) WriteJSON(file File, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", file, err)
	}
	return d.Write(file, data)
}

// State returns what the earlier steps left, which is nothing for the first.
func (d *Dir) State() (State, error) {
	var state State
	data, err := d.Read(stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	} else if err != nil {
		return state, err
	}
	if err := json.Unmarshal(data, &state); err != nil {
		return state, fmt.Errorf("%s in the work folder is damaged: %w", stateFile, err)
	}
	return state, nil
}

// SetState leaves state for the next step.
func (d *Dir) SetState(state State) error { return d.WriteJSON(stateFile, state) }
