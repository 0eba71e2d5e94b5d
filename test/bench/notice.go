package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/test/internal/rig"
)

const (
	noticeTarget = 5 * time.Second
	watched      = "watched"
)

// notice times how soon the controller tells of an edited object and of a crashed workload.
func (b *bench) notice(ctx context.Context, o options, out io.Writer) error {
	fmt.Fprintf(out, "From an edit to Drifted=True, and from a crash to Healthy=False, with interval 10m.\n\n%s",
		header)
	edit, crash := result{
		load:   "edit",
		engine: "-",
		target: noticeTarget,
	}, result{
		load:   "crash",
		engine: "-",
		target: noticeTarget,
	}
	for range o.rounds {
		edited, crashed, err := b.noticeRound(ctx)
		if err != nil {
			return err
		}
		edit.rounds, crash.rounds = append(edit.rounds, edited), append(crash.rounds, crashed)
	}
	fmt.Fprint(out, edit.row(), crash.row())
	if !edit.met() || !crash.met() {
		return errors.New("the median time to notice a change is over its target")
	}
	return nil
}

func (b *bench) noticeRound(ctx context.Context) (edited, crashed time.Duration, err error) {
	err = b.inSpace(ctx, b.charts["workload"], func(ctx context.Context, space *rig.Space) error {
		ctx, cancel := context.WithTimeout(ctx, roundTimeout)
		defer cancel()
		hr := space.Release(watched, b.charts["workload"], names.LocalEngine)
		hr.Spec.Interval.Duration = 10 * time.Minute
		hr.Spec.DriftDetection = &helmv2.DriftDetection{Mode: helmv2.DriftDetectionWarn}
		hr.Spec.Values = &apiextensionsv1.JSON{Raw: fmt.Appendf(nil, `{"image": %q}`, b.image)}
		if err := space.Create(ctx, hr); err != nil {
			return err
		}
		isSettled := func(seen rig.Releases) bool { return seen[watched] != nil && settled(seen[watched]) }
		if _, err := space.Await(ctx, isSettled); err != nil {
			return err
		}
		edited, err = timeUntil(ctx, space, helmv2.DriftedCondition, metav1.ConditionTrue, func() error {
			settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: space.Name, Name: watched}}
			return space.Client.Patch(ctx, settings, mergePatch(`{"data": {"greeting": "edited"}}`))
		})
		if err == nil {
			crashed, err = timeUntil(ctx, space, status.HealthyCondition, metav1.ConditionFalse, func() error {
				return b.crash(ctx, space)
			})
		}
		return err
	})
	return edited, crashed, err
}

// settled says that a release with drift detection is Ready, healthy and as its chart has it.
func settled(hr *helmv2.HelmRelease) bool {
	return rig.Ready(hr) && meta.IsStatusConditionTrue(hr.Status.Conditions, status.HealthyCondition) &&
		meta.IsStatusConditionFalse(hr.Status.Conditions, helmv2.DriftedCondition)
}

func timeUntil(
	ctx context.Context,
	space *rig.Space,
	condition string,
	state metav1.ConditionStatus,
	cause func() error,
) (time.Duration, error) {
	began := time.Now()
	if err := cause(); err != nil {
		return 0, err
	}
	_, err := space.Await(ctx, func(seen rig.Releases) bool {
		return meta.IsStatusConditionPresentAndEqual(seen[watched].Status.Conditions, condition, state)
	})
	return time.Since(began), err
}

// crash connects to the workload's pod, which ends on that.
func (b *bench) crash(ctx context.Context, space *rig.Space) error {
	var pods corev1.PodList
	if err := space.Client.List(ctx, &pods, client.InNamespace(space.Name)); err != nil || len(pods.Items) != 1 {
		return errors.Join(fmt.Errorf("looking for the one pod of namespace %s", space.Name), err)
	}
	pod := &pods.Items[0]
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		// It never answers, so the request fails either way.
		_, _ = b.core.Pods(pod.Namespace).ProxyGet("http", pod.Name, "8080", "/", nil).DoRaw(ctx)
		if err := space.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			return false, err
		}
		container := pod.Status.ContainerStatuses[0]
		return container.RestartCount > 0 || !container.Ready, nil
	})
}
