package releaserun

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
)

const (
	// Heartbeat is the longest that a step at work leaves its ReleaseRun unwritten.
	Heartbeat = time.Minute
	// writeInterval is the shortest time between writes. A run that is quicker writes only once, at its end.
	writeInterval = 2 * time.Second
	// bytesPerSecond slows the writes of a large ReleaseRun, since etcd stores the whole object each time.
	bytesPerSecond = 16 << 10
	// writeTimeout fits, with the status's, in the 30 s that a pod has after SIGTERM.
	writeTimeout = 4 * time.Second
	// maxPendingEntries bounds the memory that a hook's flood of lines takes up between two writes.
	maxPendingEntries = 2000
)

// DiffLevel is the level of the log entry that stands for the run's diff.
const DiffLevel = "diff"

// Progress is what one step leaves for the next about their ReleaseRun.
type Progress struct {
	// Stored is the ReleaseRun as it was last read or written. It is nil while the run has none.
	Stored *v1alpha1.ReleaseRun `json:"stored,omitempty"`
	// Pending is what has been added since.
	Pending v1alpha1.ReleaseRunStatus `json:"pending"`
	// NextWrite is the earliest time for a write that is not urgent.
	NextWrite time.Time `json:"nextWrite"`
}

// Recorder collects what a run finds and prints, and writes that to its ReleaseRun from time to time.
// A run never fails for its record, so the caller only reports the errors.
type Recorder struct {
	client client.Client
	// writing is held for a whole write, and mu only while progress is touched, so that logging never waits.
	writing, mu sync.Mutex
	progress    Progress
	changed     bool
}

// NewRecorder returns a recorder that goes on from an earlier step's progress.
func NewRecorder(c client.Client, progress Progress) *Recorder {
	return &Recorder{client: c, progress: progress}
}

// Progress returns what to leave for the next step.
func (r *Recorder) Progress() Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.progress
}

// Attach makes run the ReleaseRun to write to.
func (r *Recorder) Attach(run *v1alpha1.ReleaseRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress.Stored, r.progress.NextWrite = run.DeepCopy(), time.Now().Add(writeInterval)
	r.progress.Stored.ManagedFields = nil
}

// Add lays the fields that update sets over the record. Its texts must be masked.
func (r *Recorder) Add(update v1alpha1.ReleaseRunStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	merge(&r.progress.Pending, update)
	r.changed = true
}

// BeginStep notes that a step begins, and returns the function that notes its end.
func (r *Recorder) BeginStep(name string) (end func(failed bool)) {
	step := v1alpha1.RunStep{Name: name, StartTime: *now()}
	r.Add(v1alpha1.ReleaseRunStatus{Steps: []v1alpha1.RunStep{step}})
	return func(failed bool) {
		step.CompletionTime, step.Failed = now(), failed
		r.Add(v1alpha1.ReleaseRunStatus{Steps: []v1alpha1.RunStep{step}})
	}
}

// Log adds an entry, whose message must be masked. It numbers the entry.
func (r *Recorder) Log(entry v1alpha1.LogEntry) {
	entry.Time = metav1.MicroTime{Time: entry.Time.Truncate(time.Microsecond)}
	entry.Topic, entry.Message = fit(entry.Topic, maxName), fit(entry.Message, maxEntry)
	r.mu.Lock()
	defer r.mu.Unlock()
	log := r.progress.Pending.Log
	if len(log) >= maxPendingEntries {
		log = fitLog(log, maxLog)
	}
	entry.Number = 1
	if len(log) > 0 {
		entry.Number = log[len(log)-1].Number + 1
	}
	log = append(log, entry)
	r.progress.Pending.Log, r.changed = log, true
}

// KeepWriting writes in the background until stop is called. What can't be written stays pending.
func (r *Recorder) KeepWriting(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		ticker := time.NewTicker(writeInterval / 4)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				if r.due() {
					_ = r.Write(ctx)
				}
			}
		}
	})
	return func() {
		close(done)
		writer.Wait()
	}
}

func (r *Recorder) due() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	late := time.Since(r.progress.NextWrite)
	return r.changed && late >= 0 || late >= Heartbeat/2
}

// WriteIfDue writes if the phase has changed, or if the last write is a while ago.
func (r *Recorder) WriteIfDue(ctx context.Context) error {
	if r.Progress().Pending.Phase == "" && !r.due() {
		return nil
	}
	return r.Write(ctx)
}

// Write stores what is pending, also after ctx has ended: the log of an interrupted run matters most.
func (r *Recorder) Write(ctx context.Context) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	run, update := r.take()
	if run == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		err := Update(ctx, r.client, run, update)
		if apierrors.IsConflict(err) {
			// The controller has written to it, or another Task of the same run.
			live := &v1alpha1.ReleaseRun{}
			if err := r.client.Get(ctx, client.ObjectKeyFromObject(run), live); err != nil {
				return err
			}
			run = live
		}
		return err
	})

	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress.Stored = run
	r.progress.NextWrite = time.Now().Add(writeInterval + time.Duration(size(run)/bytesPerSecond)*time.Second)
	if kube.Missing(err) {
		// It went with its HelmRelease or its namespace.
		r.progress.Stored = nil
		return nil
	} else if err != nil {
		merge(&update, r.progress.Pending)
		r.progress.Pending, r.changed = update, true
	}
	return err
}

// take returns the ReleaseRun and what is pending for it, or nil if there is nothing to write to.
func (r *Recorder) take() (*v1alpha1.ReleaseRun, v1alpha1.ReleaseRunStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.progress.Stored == nil {
		return nil, v1alpha1.ReleaseRunStatus{}
	}
	update := r.progress.Pending
	r.progress.Pending, r.changed = v1alpha1.ReleaseRunStatus{}, false
	return r.progress.Stored.DeepCopy(), update
}
