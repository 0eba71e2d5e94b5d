package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// check ends the lane unless the act, which is over, has left everything as it should. before was deployed until then.
func (l *lane) check(a act, before int) {
	l.await("the Lease to go", func() bool { return !l.find("helmrun."+release, &coordinationv1.Lease{}) })
	if a.action == uninstalling {
		l.checkGone()
	} else {
		l.checkDeployed(a, before)
	}
	l.checkClaims(a)
	if l.T.Failed() {
		l.T.FailNow()
	}
}

func (l *lane) checkGone() {
	l.Equal("records after the uninstall", l.Records(release), "")
	l.Equal("objects after the uninstall", l.objects(), map[string]string{})
	if l.configMap(release) != nil {
		l.T.Errorf("ConfigMap %s has outlived the uninstall", release)
	}
	if l.configMap("farewell") == nil {
		l.T.Fatal("the post-delete hook never ran")
	}
	l.Remove("v1/ConfigMap/farewell")
}

func (l *lane) checkDeployed(a act, before int) {
	if a.action == rollingBack {
		// Another look must not lift the hold.
		l.Request(release)
	}
	hr, history := l.Get(release), l.history()
	l.Expect(hr, a.ends)
	last := history.Last()
	for _, revision := range history {
		if (revision.State == decide.Deployed) != (revision.Number == last.Number) || revision.State.Unfinished() {
			l.T.Fatalf("the newest revision alone must be deployed, and none unfinished: %s", history)
		}
	}
	spent := map[bool]int{true: 1}[a.action == remediating]
	l.Equal(
		"failures of installs and upgrades",
		[]int64{hr.Status.InstallFailures, hr.Status.UpgradeFailures},
		[]int{0, spent},
	)
	// The next act rolls back, and so proves the target's content too.
	if a.action == upgrading && history.Content(before).State != decide.Superseded {
		l.T.Errorf("revision %d, the one to roll back to, is lost: %s", before, history)
	}
	l.Equal("the newest revision is a hold", last.Held(), a.action == rollingBack)
	l.checkStatus(hr, history)
	l.checkObjects(a, l.record(last.Number))
}

func (l *lane) checkStatus(hr *helmv2.HelmRelease, history decide.History) {
	last := history.Last()
	if latest := hr.Status.History.Latest(); latest == nil || latest.Version != last.Number {
		l.T.Errorf("the status does not describe revision %d, but %+v", last.Number, latest)
	}
	for _, snapshot := range hr.Status.History {
		i := slices.IndexFunc(history, func(r decide.Revision) bool { return r.Number == snapshot.Version })
		if i >= 0 {
			l.Equal(fmt.Sprintf("revision %d in the status", snapshot.Version), snapshot.Status, history[i].State)
		}
	}
	if meta.IsStatusConditionFalse(hr.Status.Conditions, helmv2.RemediatedCondition) {
		l.T.Errorf("the status tells of a failed rollback, but revision %d is deployed", last.Number)
	}
	if l.Has(hr, "Ready=True") {
		l.Expect(hr, "Ready=True", fmt.Sprintf(".v%d ", last.Number))
	}
}

func (l *lane) checkObjects(a act, deployed *helmrelease.Release) {
	l.Equal("the value of the deployed revision", deployed.Config["message"], a.leaves)
	rendered, err := manifest.Objects(deployed.Manifest)
	l.Must(err)
	want := map[string]string{}
	for _, object := range rendered {
		if object.GetLabels()["role"] == "object" {
			want[object.GetName()] = a.leaves
		}
	}
	l.Equal("objects", l.objects(), want)
	l.Equal("the round of the last hook", l.Field("v1/ConfigMap/after", "data", "round"), a.leaves)
}

// objects returns the round of each of the chart's objects in the cluster.
func (l *lane) objects() map[string]string {
	var list corev1.ConfigMapList
	l.Must(
		l.Client.List(l.T.Context(), &list, client.InNamespace(l.Namespace), client.MatchingLabels{"role": "object"}),
	)
	rounds := map[string]string{}
	for _, object := range list.Items {
		rounds[object.Name] = object.Data["round"]
	}
	return rounds
}

// history reads Helm's records, newest first.
func (l *lane) history() decide.History {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	l.Must(l.Client.List(l.T.Context(), list, client.InNamespace(l.Namespace), client.MatchingLabels{"owner": "helm"}))
	var history decide.History
	for _, record := range list.Items {
		number, err := strconv.Atoi(record.Labels["version"])
		l.Must(err)
		history = append(
			history,
			decide.Revision{
				Number: number,
				State:  decide.State(record.Labels["status"]),
				Labels: decide.ParseLabels(record.Labels),
			},
		)
	}
	slices.SortFunc(history, func(a, b decide.Revision) int { return cmp.Compare(b.Number, a.Number) })
	return history
}

// deployed returns the revision that the last act left.
func (l *lane) deployed() int { return l.history().Last().Number }

func (l *lane) record(revision int) *helmrelease.Release {
	core, err := corev1client.NewForConfig(l.Config)
	l.Must(err)
	record, err := driver.NewSecrets(core.Secrets(l.Namespace)).
		Get(fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision))
	l.Must(err)
	return record
}
