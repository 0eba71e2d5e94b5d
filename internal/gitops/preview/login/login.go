// Package login reads the credentials that docker login, helm registry login and helm repo add have stored.
package login

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/cliconfig"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// User is a source.User. Its zero value is ready, and reads nothing until it is asked.
type User struct {
	// Warnf is told of a configuration that can't be used, which is then done without.
	Warnf func(format string, args ...any)

	registries   sync.Map
	read         sync.Once
	repositories []repository
}

type repository struct {
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
	CAFile   string `json:"caFile"`
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
}

type authenticator func() (*authn.AuthConfig, error)

func (a authenticator) Authorization() (*authn.AuthConfig, error) { return a() }

// Registry returns Helm's login, or else Docker's. A credential helper is run once for each host, when it is needed.
func (u *User) Registry(repo name.Repository) authn.Authenticator {
	kept, _ := u.registries.LoadOrStore(
		repo.RegistryStr(),
		authenticator(sync.OnceValues(func() (*authn.AuthConfig, error) {
			for _, find := range []func(name.Registry) (*authn.AuthConfig, error){fromHelm, fromDocker} {
				if login, err := find(repo.Registry); err != nil {
					// The error may quote the file.
					u.Warnf(
						"your login for %s can't be read: check that docker login or helm registry login works for it",
						repo.RegistryStr())
				} else if *login != (authn.AuthConfig{}) {
					return login, nil
				}
			}
			return &authn.AuthConfig{}, nil
		})),
	)
	return kept.(authenticator)
}

func fromHelm(registry name.Registry) (*authn.AuthConfig, error) {
	file, err := os.Open(cliconfig.RegistryFile()) //nolint:gosec // The user's own.
	if errors.Is(err, fs.ErrNotExist) {
		return &authn.AuthConfig{}, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	logins, err := config.LoadFromReader(file)
	if err != nil {
		return nil, err
	}
	host := registry.RegistryStr()
	if host == name.DefaultRegistry || host == "registry-1.docker.io" {
		host = authn.DefaultAuthKey
	}
	found, err := logins.GetAuthConfig(host)
	return &authn.AuthConfig{
		Username:      found.Username,
		Password:      found.Password,
		IdentityToken: found.IdentityToken,
		RegistryToken: found.RegistryToken,
	}, err
}

func fromDocker(registry name.Registry) (*authn.AuthConfig, error) {
	found, err := authn.DefaultKeychain.Resolve(registry)
	if err != nil {
		return nil, err
	}
	return found.Authorization()
}

// Repository returns what Helm's repositories.yaml has for the very repository, as the data of a Secret, or nil.
func (u *User) Repository(home *url.URL) (map[string][]byte, error) {
	u.read.Do(func() {
		name := cliconfig.RepositoryFile()
		var file struct {
			Repositories []repository `json:"repositories"`
		}
		text, err := os.ReadFile(name) //nolint:gosec // The user's own.
		if !errors.Is(err, fs.ErrNotExist) && (err != nil || yaml.Unmarshal(text, &file) != nil) {
			u.Warnf("%s can't be read, so its logins are not used: check that helm repo list works", name)
		}
		u.repositories = file.Repositories
	})
	for _, known := range u.repositories {
		address, err := url.Parse(known.URL)
		if err != nil || !transport.SameHost(address, home) ||
			strings.Trim(address.Path, "/") != strings.Trim(home.Path, "/") {
			continue
		}
		if data, err := known.data(); len(data) > 0 || err != nil {
			return data, err
		}
	}
	return nil, nil
}

func (r repository) data() (map[string][]byte, error) {
	data := map[string][]byte{}
	if r.Username != "" && r.Password != "" {
		data["username"], data["password"] = []byte(r.Username), []byte(r.Password)
	}
	for key, file := range map[string]string{"ca.crt": r.CAFile, "tls.crt": r.CertFile, "tls.key": r.KeyFile} {
		if file == "" {
			continue
		}
		var err error
		if data[key], err = os.ReadFile(file); err != nil { //nolint:gosec // The user's own.
			return nil, fmt.Errorf("a file that Helm's repositories.yaml names for it can't be read: %w", err)
		}
	}
	return data, nil
}
