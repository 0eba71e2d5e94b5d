package releasetest

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const provisionInterval = 100 * time.Millisecond

// Provision gives each claim in the rig's namespace a volume, until the test ends. Where the API server has no
// controllers, it also binds the two, and lets a deleted claim go.
func (r *Rig) Provision() {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.T.Context()))
	var group sync.WaitGroup
	group.Go(func() {
		wait.UntilWithContext(ctx, r.ProvisionOnce, provisionInterval)
	})
	r.T.Cleanup(func() {
		cancel()
		group.Wait()
		r.RemoveVolumes()
	})
}

// ProvisionOnce is one round of Provision. What fails is tried again in the next, and a test that waits for it says so.
func (r *Rig) ProvisionOnce(ctx context.Context) {
	var claims corev1.PersistentVolumeClaimList
	_ = r.Client.List(ctx, &claims, client.InNamespace(r.Namespace))
	for i := range claims.Items {
		_ = r.provision(ctx, &claims.Items[i])
	}
}

// RemoveVolumes deletes the volumes that the rig has provisioned.
func (r *Rig) RemoveVolumes() {
	mine := client.MatchingLabels{"test": r.Namespace}
	_ = r.Client.DeleteAllOf(context.WithoutCancel(r.T.Context()), &corev1.PersistentVolume{}, mine)
}

func (r *Rig) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	hasControllers := r.Image != ""
	merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }
	switch {
	case claim.DeletionTimestamp != nil && !hasControllers:
		return r.Client.Patch(ctx, claim, merge(`{"metadata": {"finalizers": null}}`))
	case claim.Status.Phase == corev1.ClaimBound:
		return nil
	}
	name := "volume-" + string(claim.UID)
	err := r.Client.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"test": r.Namespace}},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: claim.Spec.AccessModes,
			Capacity:    claim.Spec.Resources.Requests,
			ClaimRef:    &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{
				// In the sandbox, /run goes with the node.
				Path: "/run/volumes/" + name, Type: new(corev1.HostPathDirectoryOrCreate),
			}},
		},
	})
	if client.IgnoreAlreadyExists(err) != nil || hasControllers {
		return err
	}
	binder := client.FieldOwner("provisioner")
	if err := r.Client.Patch(ctx, claim, merge(`{"spec": {"volumeName": "`+name+`"}}`), binder); err != nil {
		return err
	}
	return r.Client.Status().Patch(ctx, claim, merge(`{"status": {"phase": "Bound"}}`))
}

// Claim is a claim of that name, in one line of YAML.
func Claim(name string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + "}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}"
}

// Tracked is an object whose fate a test follows.
type Tracked struct {
	rig *Rig
	ref string
	uid types.UID
}

// Track waits for an object, given as for Object, and notes its UID.
func (r *Rig) Track(ref string) Tracked {
	r.T.Helper()
	r.AwaitObject(ref)
	return Tracked{rig: r, ref: ref, uid: r.Object(ref).GetUID()}
}

// AwaitBound is Track for a claim, once it is bound.
func (r *Rig) AwaitBound(name string) Tracked {
	r.T.Helper()
	claim := r.Track("v1/PersistentVolumeClaim/" + name)
	testenv.Eventually(r.T, Patience, func() error {
		if phase := r.Field(claim.ref, "status", "phase"); phase != string(corev1.ClaimBound) {
			return fmt.Errorf("claim %s is %v", name, phase)
		}
		return nil
	})
	return claim
}

// Intact says whether the very object is still there, and is not being deleted.
func (o Tracked) Intact() bool {
	o.rig.T.Helper()
	live := o.rig.Object(o.ref)
	return live != nil && live.GetUID() == o.uid && live.GetDeletionTimestamp() == nil
}

// ExpectKept fails the test unless the object is intact and labelled as kept.
func (o Tracked) ExpectKept() {
	o.rig.T.Helper()
	o.expect(true)
}

// ExpectInUse fails the test unless the object is intact and not labelled as kept.
func (o Tracked) ExpectInUse() {
	o.rig.T.Helper()
	o.expect(false)
}

// ExpectDeleted fails the test unless the object is gone or going.
func (o Tracked) ExpectDeleted() {
	o.rig.T.Helper()
	if o.Intact() {
		o.rig.T.Errorf("%s was not deleted", o.ref)
	}
}

func (o Tracked) expect(kept bool) {
	o.rig.T.Helper()
	if !o.Intact() {
		o.rig.T.Fatalf("%s was deleted", o.ref)
	}
	labelled := o.rig.Object(o.ref).GetLabels()[names.KeptByLabel] != ""
	o.rig.Equal(o.ref+" is labelled as kept", labelled, kept)
}
