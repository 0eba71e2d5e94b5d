package testserver

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSHOptions says how GitSSH serves. The zero value is loopback, with an identity that has no passphrase.
type SSHOptions struct {
	// Host is the address to listen on.
	Host       string
	Passphrase string
	// NeedsMultiACK hangs up on a download that doesn't ask for multi_ack.
	NeedsMultiACK bool
}

// SSHServer is an SSH server in front of the real git upload-pack.
type SSHServer struct {
	// URL is ssh://git@host:port.
	URL string
	// Secret is the data of a Secret that gets in: identity, known_hosts and, with a passphrase, password.
	Secret map[string][]byte
}

// GitSSH serves the repositories to the user git until the test ends.
// Like real servers it has several host keys, of which known_hosts lists one that clients don't prefer.
func GitSSH(t testing.TB, repos *GitRepos, opts SSHOptions) *SSHServer {
	t.Helper()
	identity, allowed := SSHKey(t, opts.Passphrase)
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if conn.User() != "git" || !bytes.Equal(key.Marshal(), allowed.Marshal()) {
				return nil, errors.New("unknown user or key")
			}
			return &ssh.Permissions{}, nil
		},
	}
	preferred, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	_, listed, _ := ed25519.GenerateKey(nil)
	config.AddHostKey(sshSigner(t, preferred))
	config.AddHostKey(sshSigner(t, listed))

	listener := listenAtHost(t, opts.Host)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { serveSSH(ctx, conn, config, repos.Dir, opts) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		stop()
		running.Wait()
	})

	address := listener.Addr().String()
	server := &SSHServer{URL: "ssh://git@" + address, Secret: map[string][]byte{
		"identity":    identity,
		"known_hosts": []byte(knownhosts.Line([]string{address}, sshSigner(t, listed).PublicKey()) + "\n"),
	}}
	if opts.Passphrase != "" {
		server.Secret["password"] = []byte(opts.Passphrase)
	}
	return server
}

// SSHKey returns a new private key as ssh-keygen writes it, and its public half.
func SSHKey(t testing.TB, passphrase string) ([]byte, ssh.PublicKey) {
	t.Helper()
	_, key, _ := ed25519.GenerateKey(nil)
	block, err := ssh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	if err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(block), sshSigner(t, key).PublicKey()
}

func sshSigner(t testing.TB, key any) ssh.Signer {
	t.Helper()
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return signer
}

// serveSSH runs a connection's first command, which is all that a Git client sends.
func serveSSH(ctx context.Context, conn net.Conn, config *ssh.ServerConfig, dir string, opts SSHOptions) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	secured, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	offered, ok := <-channels
	if !ok {
		return
	}
	channel, requests, err := offered.Accept()
	if err != nil {
		return
	}
	for request := range requests {
		var payload struct{ Command string }
		isCommand := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		_ = request.Reply(isCommand, nil)
		if !isCommand {
			continue
		}
		var exit struct{ Status uint32 }
		if err := sshUploadPack(ctx, channel, dir, payload.Command, opts); err != nil {
			fmt.Fprintln(channel.Stderr(), err)
			exit.Status = 1
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
		_ = channel.Close()
	}
	_ = secured.Wait()
}

func sshUploadPack(ctx context.Context, channel ssh.Channel, dir, command string, opts SSHOptions) error {
	quoted, ok := strings.CutPrefix(command, "git-upload-pack ")
	if !ok {
		return errors.New("only git-upload-pack is served")
	}
	name := strings.NewReplacer(`'\''`, "'", `'\!'`, "!", "'", "").Replace(quoted)
	cmd := exec.CommandContext(ctx, "git", "upload-pack", filepath.Join(dir, filepath.Clean("/"+name)))
	cmd.Env, cmd.Stdout, cmd.Stderr = gitEnvironment(), channel, channel.Stderr()
	// With the channel as its input, the command could not end before the client did.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		defer stdin.Close()
		var request io.Reader = channel
		if opts.NeedsMultiACK {
			var refusal error
			if request, refusal = demandMultiACK(channel); refusal != nil {
				return
			}
		}
		_, _ = io.Copy(stdin, request)
	}()
	return cmd.Run()
}
