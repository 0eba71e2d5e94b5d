package helmrelease_test

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// loggedCluster stores, as Secret remote, a kubeconfig for the rig's API server whose requests are logged.
func loggedCluster(r *rig) *requestLog {
	log, proxy := &requestLog{}, apiProxy(r)
	proxy.Transport = loggingTransport{proxy.Transport, log}
	server := httptest.NewTLSServer(proxy)
	r.T.Cleanup(server.Close)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	kubeconfig, err := clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{"far": {Server: server.URL, CertificateAuthorityData: authority}},
		Contexts:       map[string]*api.Context{"far": {Cluster: "far"}},
		CurrentContext: "far",
	})
	r.Must(err)
	r.Secret("remote", map[string][]byte{"value": kubeconfig})
	return log
}

// TestAnIdleRemoteReleaseKeepsToItsBudget has a release of one ConfigMap.
// Each look at it lists its Helm records once, so those lists divide the log into looks, however slow the machine is.
func TestAnIdleRemoteReleaseKeepsToItsBudget(t *testing.T) {
	const listOfRecords, period = "name%3Dweb", 3 * time.Second
	for _, tc := range []struct {
		name           string
		poll, interval time.Duration
		home, remote   int
	}{
		{name: "each poll", poll: period, interval: time.Hour, home: 1, remote: 4},
		{name: "each interval", poll: time.Hour, interval: period, home: 2, remote: 5},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newCountingRig(t)
			remote := loggedCluster(r)
			home := startLoggingRequests(r, "--health-poll="+tc.poll.String())
			r.Create("web", "interval: "+tc.interval.String(), "driftDetection: {mode: enabled}",
				"kubeConfig: {secretRef: {name: remote}}")
			r.Await("web", "LastRun=True/Succeeded")
			r.Await("web", "Healthy=True")
			r.Await("web", "Drifted=False")

			awaitLooks := func(count int) (looks int, atHome, atRemote []loggedRequest) {
				wanted := len(remote.matching(listOfRecords)) + count
				testenv.Eventually(t, patience, func() error {
					if missing := wanted - len(remote.matching(listOfRecords)); missing > 0 {
						return fmt.Errorf("%d looks are still to come", missing)
					}
					return nil
				})
				atHome, atRemote = home.withoutWatches(), remote.matching("")
				return len(remote.matching(listOfRecords)), atHome, atRemote
			}
			looksBefore, homeBefore, remoteBefore := awaitLooks(2)
			began := time.Now()
			looks, atHome, atRemote := awaitLooks(6)
			periods := int(time.Since(began) / period)
			looks, atHome, atRemote = looks-looksBefore, atHome[len(homeBefore):], atRemote[len(remoteBefore):]

			t.Logf("%d looks have cost %d requests at home and %d in the cluster", looks, len(atHome), len(atRemote))
			// An interval may be a little short, and the last period is not whole.
			if looks > periods+2 {
				t.Errorf("the records were listed %d times in %d periods:\n%s", looks, periods, listRequests(atRemote))
			}
			// Either end of the count may fall inside a look.
			if len(atHome) > (looks+1)*tc.home || len(atRemote) >= (looks+1)*tc.remote {
				t.Errorf("a look may cost %d requests at home and %d in the cluster. %d have cost:\n%s\n%s",
					tc.home, tc.remote, looks, listRequests(atHome), listRequests(atRemote))
			}
		})
	}
}
