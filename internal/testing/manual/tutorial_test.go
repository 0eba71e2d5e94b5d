package manual_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// rollOutOnly stands in for a node that can pull just one image. Until the test ends, it marks the Deployment hello
// as available whenever it has that image.
func rollOutOnly(r *releasetest.Rig, image string) {
	const available = `{"status": {"observedGeneration": %d,
		"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
		"conditions": [{"type": "Available", "status": "True"},
			{"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`
	rollOut := func(ctx context.Context) {
		var hello appsv1.Deployment
		if r.Client.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: "hello"}, &hello) != nil {
			return
		}
		if hello.Spec.Template.Spec.Containers[0].Image == image && hello.Status.ObservedGeneration < hello.Generation {
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, available, hello.Generation))
			// A write that fails is made again in the next round.
			_ = r.Client.Status().Patch(ctx, &hello, patch)
		}
	}
	var group sync.WaitGroup
	group.Go(func() { wait.UntilWithContext(r.T.Context(), rollOut, 100*time.Millisecond) })
	r.T.Cleanup(group.Wait)
}

// The gate needs Tekton, so TestTheTutorialsGate in test/e2e runs that part.
func TestTheTutorial(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 11)
	push, deploy, deployed := examples[0], examples[1], examples[2]
	typo, refused := examples[3], examples[4]
	badImage, status := examples[5], examples[6]
	rollBack, held, fix, cleanUp := examples[7], examples[8], examples[9], examples[10]

	const image = "registry.invalid/busybox"
	shop := w.In(w.Namespace + "-tutorial")
	w.standIn("shop", shop.Namespace)
	w.sh.Env = append(w.sh.Env, "IMAGE="+image, "REGISTRY="+testserver.NewRegistry(t, testserver.Options{}).Address)
	w.Must(os.CopyFS(filepath.Join(w.sh.Dir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))))
	rollOutOnly(shop, image)

	w.sh.Run(push)
	w.sh.Shows(deployed, w.sh.Run(deploy))
	shop.AwaitRevision("hello", 1)

	w.sh.Shows(refused, w.sh.Run(typo))
	shop.Await("hello", "Ready=False/PreflightFailed")
	w.Equal("records after the typo", shop.Records("hello"), "1:deployed")

	w.sh.Run(badImage)
	shop.AwaitRecords("hello", "1:deployed 2:pending-upgrade")
	w.awaitShown(manual.Block{Text: "Deployment shop/hello InProgress"}, status.Text)

	w.sh.Shows(held, w.sh.Run(rollBack))
	shop.Await("hello", "Stalled=True/Held")
	w.sh.Run(fix)
	shop.ExpectPlain(shop.AwaitRevision("hello", 3))

	w.sh.Run(cleanUp)
	w.Equal("records at the end", shop.Records("hello"), "")
}
