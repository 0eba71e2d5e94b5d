package helmrelease_test

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/engine/local"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/report"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// leakSearch plants markers, and gathers all that someone without the right to read Secrets can see.
type leakSearch struct {
	r *rig
	// forbidden says what each text is that must appear nowhere.
	forbidden map[string]string

	mu   sync.Mutex
	seen map[string]string
	// failed has the steps that have logged an error of their own.
	failed map[string]bool
}

func newLeakSearch(r *rig) *leakSearch {
	return &leakSearch{r: r, forbidden: map[string]string{}, seen: map[string]string{}, failed: map[string]bool{}}
}

func (l *leakSearch) note(place, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen[place] += text + "\n"
}

func (l *leakSearch) text(place string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seen[place]
}

// marker returns a new secret value. It is no valid label, so that the API server can be made to quote it.
func (l *leakSearch) marker(what string) string {
	marker := "marker~" + strings.ToLower(rand.Text())
	end := marker[len(marker)-20:]
	l.forbidden[end], l.forbidden[strings.ToUpper(end)] = what, what+" in capitals"
	for offset := range 3 {
		l.forbidden[base64.StdEncoding.EncodeToString([]byte(end[offset:offset+18]))] = what + " in base64"
	}
	l.forbidden[fmt.Sprintf("%x", sha256.Sum256([]byte(marker)))[:32]] = "the digest of " + what
	return marker
}

// forbidDigests forbids the unkeyed digests of a HelmRelease's present values.
func (l *leakSearch) forbidDigests(hr *helmv2.HelmRelease) {
	composed, err := values.Compose(l.r.T.Context(), l.r.Client, hr, 0)
	l.r.Must(err)
	l.forbidden[strings.TrimPrefix(composed.Digest, "sha256:")[:32]] = "the digest of the values"
	l.forbidden[decide.ShortDigest(composed.Digest)] = "the short digest of the values"
	l.forbidden[decide.HoldKey(hr, composed.Digest)] = "the digest of the desired state"
	for _, ref := range composed.Sources.References() {
		l.forbidden[ref.Content] = "the digest of a Secret's values"
	}
	for _, snapshot := range hr.Status.History {
		if !decide.IsKeyed(snapshot.Digest) || !decide.IsKeyed(snapshot.ConfigDigest) {
			l.r.T.Errorf("revision %d has a plain digest: %+v", snapshot.Version, snapshot)
		}
	}
}

// watch notes every version of the objects of a kind.
func (l *leakSearch) watch(apiVersion, kind string) {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	changes, err := l.r.Client.Watch(l.r.T.Context(), list, client.InNamespace(l.r.Namespace))
	l.r.Must(err)
	l.r.T.Cleanup(changes.Stop)
	go func() {
		for change := range changes.ResultChan() {
			data, _ := json.Marshal(change.Object)
			l.note(kind, string(data))
		}
	}()
}

func (l *leakSearch) noteFailure(stepName, topic string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if topic == "error" {
		l.failed[stepName] = true
	}
}

// controllerLog notes all that the controller logs at the lowest level that --log-level allows.
func (l *leakSearch) controllerLog() logr.Logger {
	return funcr.NewJSON(func(line string) {
		l.note("controller", line)
		var fields map[string]any
		if json.Unmarshal([]byte(line), &fields) == nil {
			l.noteFailure(fmt.Sprint(fields[local.StepKey]), fmt.Sprint(fields[local.TopicKey]))
		}
	}, funcr.Options{Verbosity: -int(slog.LevelDebug)})
}

// byHand runs steps as a Task would, and returns their log.
func (l *leakSearch) byHand(steps []run.Step) string {
	l.r.T.Helper()
	return l.byHandAs(l.r.Config, steps)
}

// byHandAs is byHand with another user. A last step that has results writes all of them.
func (l *leakSearch) byHandAs(user *rest.Config, steps []run.Step) string {
	l.r.T.Helper()
	var files step.ResultFiles
	switch last := &steps[len(steps)-1]; last.Name {
	case "status":
		files = l.resultFiles(last.Name)
		last.Run = (&report.Options{Results: files}).Run
	case "plan":
		files = l.resultFiles(last.Name)
		last.Run = (&approve.Plan{NeedsApproval: true, Results: files}).Run
	}
	var log strings.Builder
	sink := func(entry step.Entry) {
		step.TextSink(&log)(entry)
		l.noteFailure(entry.Step, entry.Topic)
	}
	home, err := kube.New(user)
	l.r.Must(err)
	_, err = run.Do(l.r.T.Context(), step.Env{Home: home, Objects: home.Client, Sink: sink}, steps)
	l.r.Must(err)
	l.note("run", log.String())
	for _, file := range files {
		name, path, _ := strings.Cut(file, "=")
		data, err := os.ReadFile(path)
		l.r.Must(err)
		l.note("result", name+"="+string(data))
	}
	return log.String()
}

func (l *leakSearch) releaseSteps(name string) []run.Step {
	subject := step.ReleaseRef{HelmRelease: l.r.Namespace + "/" + name, Run: "by-hand"}
	return run.Release(fetch.Options{ReleaseRef: subject}, deploy.Render{})
}

// resultFiles asks for each result that a step's StepAction declares.
func (l *leakSearch) resultFiles(stepName string) (files step.ResultFiles) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "steps", stepName, "stepaction.yaml"))
	l.r.Must(err)
	var action struct {
		Spec struct{ Results []struct{ Name string } }
	}
	l.r.Must(yaml.Unmarshal(text, &action))
	dir := l.r.T.TempDir()
	for _, result := range action.Spec.Results {
		files = append(files, result.Name+"="+filepath.Join(dir, result.Name))
	}
	return files
}

// expectEveryStepFailed goes by the folders of steps/, so that a new step must be added to the search.
func (l *leakSearch) expectEveryStepFailed() {
	l.r.T.Helper()
	programs, err := filepath.Glob(filepath.Join(testenv.Root(), "steps", "*", "main.go"))
	l.r.Must(err)
	l.mu.Lock()
	defer l.mu.Unlock()
	var spared []string
	for _, program := range programs {
		if name := filepath.Base(filepath.Dir(program)); !l.failed[name] {
			spared = append(spared, name)
		}
	}
	// compact only calls the other steps. The other two are in no run of a release, and read no Secret of the cluster.
	l.r.Equal("the steps that have not failed", spared, "[compact preview request]")
}

// expectNone waits for a text in each place, since a place that was not read proves nothing, and then searches them.
func (l *leakSearch) expectNone(places map[string]string) {
	l.r.T.Helper()
	for place, want := range places {
		testenv.Eventually(l.r.T, releasetest.Patience, func() error {
			if !strings.Contains(l.text(place), want) {
				return fmt.Errorf("%s lacks %q:\n%s", place, want, l.text(place))
			}
			return nil
		})
		text := l.text(place)
		for forbidden, what := range l.forbidden {
			if i := strings.Index(text, forbidden); i >= 0 {
				l.r.T.Errorf("%s appears in %s: %s", what, place, text[max(0, i-300):i+len(forbidden)])
			}
		}
	}
}
