package step

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/platform/certs"
)

// Only the fetch step links the clouds' SDKs. All steps are in one image, so whichever needs a token for a managed
// cluster runs that binary, and again when the token runs out. The two speak JSON on its standard input and output.

const (
	loginBinary   = "fetch"
	loginArgument = "cluster-login"
)

type loginRequest struct {
	Cluster managed.Cluster
	// Trusted are the step's own authorities, and Temp is a folder that it can write to.
	Trusted certs.Certificates
	Temp    string
}

type loginAnswer struct {
	Access managed.Access
	Error  string
}

// loginByProcess has the binary beside this one log in.
func loginByProcess(trusted certs.Certificates, temp string) managed.Login {
	return func(ctx context.Context, cluster managed.Cluster) (managed.Access, error) {
		self, err := os.Executable()
		if err != nil {
			return managed.Access{}, err
		}
		request, err := json.Marshal(loginRequest{Cluster: cluster, Trusted: trusted, Temp: temp})
		if err != nil {
			return managed.Access{}, err
		}
		command := exec.CommandContext(ctx, filepath.Join(filepath.Dir(self), loginBinary), loginArgument)
		command.Stdin = bytes.NewReader(request)
		output, err := command.Output()
		if err != nil {
			return managed.Access{}, fmt.Errorf("logging in to provider %s with the binary %s, "+
				"which must be beside this step's: %w", cluster.Provider, loginBinary, err)
		}
		var answer loginAnswer
		switch {
		case json.Unmarshal(output, &answer) != nil:
			return managed.Access{}, fmt.Errorf("the answer of %s can't be read", command.Path)
		case answer.Error != "":
			return managed.Access{}, errors.New(answer.Error)
		}
		return answer.Access, nil
	}
}

// serveLogin is the other end of loginByProcess.
func (c Command) serveLogin(ctx context.Context, stdin io.Reader, stdout io.Writer) int {
	var answer loginAnswer
	var err error
	if answer.Access, err = c.login(ctx, stdin); err != nil {
		answer.Error = err.Error()
	}
	if json.NewEncoder(stdout).Encode(answer) != nil {
		return exitFailed
	}
	return 0
}

func (c Command) login(ctx context.Context, stdin io.Reader) (managed.Access, error) {
	var request loginRequest
	if err := json.NewDecoder(stdin).Decode(&request); err != nil {
		return managed.Access{}, fmt.Errorf("reading the request for a login: %w", err)
	}
	if err := request.Trusted.Trust(request.Temp); err != nil {
		return managed.Access{}, err
	}
	home, err := kube.Load()
	if err != nil {
		return managed.Access{}, err
	}
	return c.Login(home.Client)(ctx, request.Cluster)
}
