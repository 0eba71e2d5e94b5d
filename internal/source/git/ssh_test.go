package git_test

import (
	"io"
	"maps"
	"net"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestSSH(t *testing.T) {
	repos := testserver.NewGitRepos(t)
	repos.Init("charts").Commit(chart)
	repos.Init("it's $odd!").Commit(chart)
	repos.Init("empty")
	server := testserver.GitSSH(t, repos, testserver.SSHOptions{})
	locked := testserver.GitSSH(t, repos, testserver.SSHOptions{Passphrase: hidden})
	host, hostKey, _ := strings.Cut(string(server.Secret["known_hosts"]), " ")
	otherIdentity, otherKey := testserver.SSHKey(t, "")
	address := must(url.Parse(server.URL)).Host

	for _, test := range []struct {
		name    string
		server  *testserver.SSHServer
		path    string
		change  map[string][]byte
		refusal string
	}{
		{"a passphrase", locked, "/charts", nil, ""},
		{"a hashed host", server, "/charts", secret("known_hosts", knownhosts.HashHostname(host)+" "+hostKey), ""},
		{"a name that a shell would misread", server, "/it's%20$odd!", nil, ""},
		{"no known_hosts", server, "/charts", secret("known_hosts", ""), "has no known_hosts"},
		{"an unknown host", server, "/charts", secret("known_hosts", "git.test "+hostKey),
			"known_hosts has no key for " + host},
		{"a changed host key", server, "/charts", secret("known_hosts", knownhosts.Line([]string{address}, otherKey)),
			"is not one that known_hosts accepts"},
		{"a revoked host key", server, "/charts", secret("known_hosts", host+" "+hostKey+"@revoked * "+hostKey),
			"is not one that known_hosts accepts"},
		{"a broken known_hosts", server, "/charts", secret("known_hosts", hidden), "can't be read"},
		{"no identity", server, "/charts", secret("identity", ""), "SSH needs a key"},
		{"a wrong identity", server, "/charts", secret("identity", string(otherIdentity)),
			"the server refused the SSH key"},
		{"a broken identity", server, "/charts", secret("identity", hidden), "is not an SSH private key"},
		{"no passphrase", locked, "/charts", secret("password", ""), "has a passphrase"},
		{"a wrong passphrase", locked, "/charts", secret("password", hidden+"x"), "is not the passphrase"},
		{"no repository", server, "/chart", nil,
			"there is no such repository, or the key may not read it. The server said: fatal:"},
		{"an empty repository", server, "/empty", nil, "it is empty"},
	} {
		t.Run(test.name, func(t *testing.T) {
			opts := git.Options{URL: test.server.URL + test.path, Ref: onMain, Secret: maps.Clone(test.server.Secret)}
			maps.Copy(opts.Secret, test.change)
			if test.refusal == "" {
				wantFiles(t, opts, "", chart)
			} else {
				wantRefusal(t, opts, "", test.refusal)
			}
		})
	}

	t.Run("a SOCKS proxy", func(t *testing.T) {
		opts := git.Options{URL: "ssh://git.test/charts", Ref: onMain, Secret: maps.Clone(server.Secret)}
		opts.Secret["known_hosts"] = []byte("git.test " + hostKey)
		opts.Proxy = &url.URL{Scheme: "socks5", Host: accepting(t, func(client net.Conn) {
			// A greeting with one method, then a request for the host by name.
			_, _ = io.CopyN(io.Discard, client, 3)
			_, _ = client.Write([]byte{5, 0})
			_, _ = io.CopyN(io.Discard, client, int64(7+len("git.test")))
			_, _ = client.Write([]byte{5, 0, 0, 1, 127, 0, 0, 1, 0, 22})
			relay(client, address)
		})}
		wantFiles(t, opts, "", chart)
		opts.Proxy.Scheme = "http"
		wantRefusal(t, opts, "", "give a socks5:// address")
	})

	t.Run("a server that says nothing", func(t *testing.T) {
		silent := accepting(t, func(client net.Conn) { _, _ = io.Copy(io.Discard, client) })
		wantTimeOut(t, git.Options{URL: "ssh://" + silent + "/charts", Secret: server.Secret})
	})
}

func accepting(t *testing.T, handle func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				handle(client)
			}()
		}
	}()
	return listener.Addr().String()
}
