package chartref

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kevinburke/ssh_config"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/source/transport"
)

const (
	gitCredentials = ".git-credentials"
	dockerConfig   = "config.json"
	bearerToken    = "bearerToken"
	sshIdentity    = "identity"
	knownHosts     = "known_hosts"
)

// logins finds the credential for an address: in the workspace, or else among those of the service account.
type logins struct {
	// home is the parameter repo. A credential that names no host is sent there alone.
	home   *url.URL
	files  map[string][]byte
	homes  []string
	redact func(...string)
}

func (c Chart) readLogins() (logins, error) {
	files, err := c.Credentials.Files()
	if err != nil {
		return logins{}, err
	}
	l := logins{files: files, homes: c.Homes, redact: c.Redact}
	address, _ := gitAddress(c.Repo)
	l.home, _ = transport.Parse(address, "https", "http", "oci", "ssh")
	known := []string{
		"username",
		"password",
		bearerToken,
		corev1.DockerConfigJsonKey,
		dockerConfig,
		gitCredentials,
		sshIdentity,
		corev1.SSHAuthPrivateKey,
		knownHosts,
	}
	if len(files) > 0 && !slices.ContainsFunc(known, func(name string) bool { return files[name] != nil }) {
		return l, fmt.Errorf("%s holds none of the files %s", c.Credentials, strings.Join(known, ", "))
	}
	l.redact(l.text("password"), l.text(bearerToken))
	return l, nil
}

// text drops a final newline, which comes from echo and is never part of a credential.
func (l logins) text(name string) string { return strings.TrimRight(string(l.files[name]), "\r\n") }

func (l logins) isHome(u *url.URL) bool {
	return l.home != nil && strings.EqualFold(u.Host, l.home.Host) && (u.Scheme != "http" || l.home.Scheme == "http")
}

// of returns the Secret's data for a Helm repository or a registry, or nil.
func (l logins) of(u *url.URL) map[string][]byte {
	user, password := l.text("username"), l.text("password")
	if l.isHome(u) && l.home.Scheme != "ssh" && user+password != "" {
		return map[string][]byte{"username": []byte(user), "password": []byte(password)}
	}
	if u.Scheme != "oci" {
		return l.stored(u)
	}
	if config := l.first(".docker/"+dockerConfig, corev1.DockerConfigJsonKey, dockerConfig); config != nil {
		return map[string][]byte{corev1.DockerConfigJsonKey: config}
	}
	return nil
}

// ofGit is the same for a Git repository.
func (l logins) ofGit(u *url.URL) map[string][]byte {
	switch {
	case u.Scheme == "ssh":
		return map[string][]byte{
			sshIdentity: l.identity(u),
			"password":  []byte(l.text("password")),
			knownHosts:  l.first(".ssh/"+knownHosts, knownHosts),
		}
	case l.text(bearerToken) != "":
		return map[string][]byte{bearerToken: l.files[bearerToken]}
	}
	return l.of(u)
}

// first returns the first of the workspace's files that exists, or else the account's.
func (l logins) first(inHome string, inWorkspace ...string) []byte {
	for _, name := range inWorkspace {
		if len(l.files[name]) > 0 {
			return l.files[name]
		}
	}
	for _, home := range l.homes {
		if data, _ := os.ReadFile(filepath.Join(home, inHome)); len(data) > 0 {
			return data
		}
	}
	return nil
}

// stored returns the line of Git's credential store with u's scheme and host, and the longest start of its path.
func (l logins) stored(u *url.URL) map[string][]byte {
	var best *url.URL
	for line := range strings.Lines(string(l.first(gitCredentials, gitCredentials))) {
		entry, err := url.Parse(strings.TrimSpace(line))
		if err != nil || entry.User == nil || entry.Scheme != u.Scheme || !strings.EqualFold(entry.Host, u.Host) {
			continue
		}
		if strings.HasPrefix(repositoryPath(u)+"/", repositoryPath(entry)+"/") &&
			(best == nil || len(entry.Path) > len(best.Path)) {
			best = entry
		}
	}
	if best == nil {
		return nil
	}
	password, _ := best.User.Password()
	l.redact(password)
	return map[string][]byte{"username": []byte(best.User.Username()), "password": []byte(password)}
}

func repositoryPath(u *url.URL) string {
	return strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git")
}

// identity returns the workspace's SSH key, or the one that Tekton has configured for u's host.
func (l logins) identity(u *url.URL) []byte {
	for _, name := range []string{sshIdentity, corev1.SSHAuthPrivateKey} {
		if len(l.files[name]) > 0 {
			return l.files[name]
		}
	}
	config, err := ssh_config.Decode(bytes.NewReader(l.first(".ssh/config")))
	if err != nil {
		return nil
	}
	// Tekton calls the entry of a key that is for one repository HOST--GROUP--NAME.
	for at := "/" + strings.TrimPrefix(repositoryPath(u), "/"); ; at = path.Dir(at) {
		alias := u.Hostname() + strings.ReplaceAll(strings.TrimSuffix(at, "/"), "/", "--")
		for _, name := range []string{alias, alias + ".git"} {
			if file, _ := config.Get(name, "IdentityFile"); file != "" {
				return l.first(".ssh/" + filepath.Base(file))
			}
		}
		if at == "/" {
			return nil
		}
	}
}
