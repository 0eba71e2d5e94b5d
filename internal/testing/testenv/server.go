package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// startTimeout allows for a machine that is busy compiling other packages' tests.
const startTimeout = 3 * time.Minute

// Options say what a new Server has in it.
type Options struct {
	// CRDs installs Flux's CRDs and helmrun's own, as its chart ships them.
	CRDs bool
}

// Server is etcd and kube-apiserver on loopback, with RBAC. It has no controllers: no pod runs,
// nothing is garbage-collected, and a deleted namespace stays Terminating.
type Server struct {
	// Config is an administrator's. Copy it before changing it.
	Config *rest.Config
	// Kubeconfig is the path of a self-contained kubeconfig for the same user.
	Kubeconfig string
	// Etcd is the URL of its etcd, for a test that must store objects with UIDs of its own choosing.
	Etcd string

	stop func()
	// etcd is started again on the thread that reads onThread.
	etcd     *envtest.Etcd
	onThread chan func()
}

// KillEtcd kills the server's etcd, and leaves its API server running. restart brings it back with its data.
func (s *Server) KillEtcd() (restart func() error) {
	// Its error says that it has killed the process, as it is given no time to exit.
	_ = s.etcd.Stop()
	return func() error {
		started := make(chan error)
		s.onThread <- func() { started <- s.etcd.Start() }
		return <-started
	}
}

// Stop ends the server and deletes its data. It may be called more than once.
func (s *Server) Stop() { s.stop() }

// Start returns a ready Server. ctx bounds the install of its programs, not its life.
func Start(ctx context.Context, opts Options) (_ *Server, err error) {
	dir, err := os.MkdirTemp("", "helmrun-testenv-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	env, err := environment(ctx, opts, dir, log)
	if err != nil {
		return nil, err
	}

	started, stopped := make(chan error), make(chan struct{})
	onThread := make(chan func())
	go func() {
		// The kernel sends the parent-death signal when the thread that forked ends, so keep that thread.
		runtime.LockOSThread()
		defer close(stopped)
		_, err := env.Start()
		started <- err
		for do := range onThread {
			do()
		}
		// Its only error is a slow exit, after which it has killed the process.
		_ = env.Stop()
		_ = os.RemoveAll(dir)
	}()
	server := &Server{
		Kubeconfig: filepath.Join(dir, "kubeconfig"),
		stop:       sync.OnceFunc(func() { close(onThread); <-stopped }),
		etcd:       env.ControlPlane.Etcd,
		onThread:   onThread,
	}
	if err = <-started; err == nil {
		err = os.WriteFile(server.Kubeconfig, env.KubeConfig, 0o600)
	}
	if err != nil {
		err = fmt.Errorf("starting an API server: %w\n%s", err, LogTail(log.Name()))
		server.Stop()
		return nil, err
	}
	server.Config, server.Etcd = env.Config, env.ControlPlane.Etcd.URL.String()
	return server, nil
}

func environment(ctx context.Context, opts Options, dir string, log *os.File) (*envtest.Environment, error) {
	etcd, err := mortal(ctx, toolbox.Etcd, dir)
	if err != nil {
		return nil, err
	}
	apiServer, err := mortal(ctx, toolbox.KubeAPIServer, dir)
	if err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		ControlPlane: envtest.ControlPlane{
			Etcd: &envtest.Etcd{
				Path: etcd, Out: log, Err: log, DataDir: filepath.Join(dir, "etcd-data"), StopTimeout: time.Nanosecond,
			},
			APIServer: &envtest.APIServer{Path: apiServer, Out: log, Err: log},
		},
		// Whatever USE_EXISTING_CLUSTER says, tests must not reach the user's own cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
		// kube-apiserver waits a minute for open watches; there is nothing to save.
		ControlPlaneStopTimeout: 200 * time.Millisecond,
		ErrorIfCRDPathMissing:   true,
		CRDInstallOptions:       envtest.CRDInstallOptions{MaxTime: startTimeout},
	}
	// By default it advertises the address of the default route, and fails where there is none.
	env.ControlPlane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if opts.CRDs {
		root, err := toolbox.Root()
		if err != nil {
			return nil, err
		}
		own := envtest.CRDInstallOptions{
			Paths: []string{filepath.Join(root, "deploy", "helmrun", "own-crds")}, ErrorIfPathMissing: true,
		}
		if err := envtest.ReadCRDFiles(&own); err != nil {
			return nil, err
		}
		for _, crd := range own.CRDs {
			metav1.SetMetaDataAnnotation(&crd.ObjectMeta, names.HomeAnnotation, names.Namespace)
		}
		env.CRDs = own.CRDs
		env.CRDDirectoryPaths = []string{filepath.Join(root, "deploy", "helmrun", "flux-crds")}
	}
	return env, nil
}

// mortal returns a path that runs p so that it dies with this process, where the system can do that.
// envtest takes only a path, and has no way to set the parent-death signal.
func mortal(ctx context.Context, p toolbox.Program, dir string) (string, error) {
	path, err := toolbox.Path(ctx, p)
	if err != nil {
		return "", err
	}
	if !hasDeathSignal() {
		return path, nil
	}
	link := filepath.Join(dir, p.Name())
	if err := os.Symlink(path, link); err != nil {
		return "", err
	}
	const script = "#!/bin/sh\n" + `exec setpriv --pdeathsig KILL -- "${0%.sh}" "$@"` + "\n"
	return link + ".sh", os.WriteFile(link+".sh", []byte(script), 0o700)
}

var hasDeathSignal = sync.OnceValue(func() bool {
	return exec.Command("setpriv", "--pdeathsig", "KILL", "--", "true").Run() == nil
})

// LogTail returns the last lines of a daemon's log, as evidence for an error.
func LogTail(path string) string {
	const keep = 10
	data, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}
