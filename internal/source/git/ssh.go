package git

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

const (
	maxComplaintSize = 300
	complaintWait    = 2 * time.Second
)

// sshSession runs git-upload-pack on a server. go-git's own can't be cancelled while it connects,
// and obeys ~/.ssh/config, which could send the source's key to another host.
type sshSession struct {
	stdin     io.WriteCloser
	stdout    io.Reader
	complaint chan string
	hangUp    func() error
	asked     bool
}

func (r *remote) dialSSH(ctx context.Context) (session, error) {
	config, err := r.sshConfig()
	if err != nil {
		return nil, err
	}
	conn, err := r.dialTCP(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	s := &sshSession{complaint: make(chan string, 1), hangUp: func() error {
		stop()
		return conn.Close()
	}}
	if err := s.start(conn, r, config); err != nil {
		_ = s.hangUp()
		return nil, err
	}
	return s, nil
}

func (r *remote) dialTCP(ctx context.Context) (net.Conn, error) {
	if r.opts.Proxy == nil {
		return proxy.Dial(ctx, "tcp", hostPort(r.url))
	}
	dialer, err := proxy.FromURL(r.opts.Proxy, proxy.Direct)
	socks, ok := dialer.(proxy.ContextDialer)
	if err != nil || !ok {
		return nil, failure.Stall(failure.Unsupported,
			"SSH can't go through an %s proxy: give a socks5:// address in spec.proxySecretRef",
			r.opts.Proxy.Scheme)
	}
	return socks.DialContext(ctx, "tcp", hostPort(r.url))
}

func (s *sshSession) start(conn net.Conn, r *remote, config *ssh.ClientConfig) error {
	secured, channels, requests, err := ssh.NewClientConn(conn, hostPort(r.url), config)
	if _, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return fmt.Errorf("%w: known_hosts may lack the server's kind of key; add the output of ssh-keyscan", err)
	}
	if err != nil && isKeyRefused(err) {
		return errors.New(
			"the server refused the SSH key: check the URL's user, " +
				"and that the public half of identity may read this repository",
		)
	}
	if err != nil {
		return err
	}
	command, err := ssh.NewClient(secured, channels, requests).NewSession()
	if err != nil {
		return err
	}
	if s.stdin, err = command.StdinPipe(); err != nil {
		return err
	}
	if s.stdout, err = command.StdoutPipe(); err != nil {
		return err
	}
	stderr, err := command.StderrPipe()
	if err != nil {
		return err
	}
	go func() {
		start, _ := io.ReadAll(io.LimitReader(stderr, maxComplaintSize))
		s.complaint <- strings.Join(strings.Fields(string(start)), " ")
		_, _ = io.Copy(io.Discard, stderr)
	}()
	// The server hands the command to a shell. This is the quoting that git itself sends, and git-shell reads.
	path := r.url.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return command.Start("git-upload-pack '" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(path) + "'")
}

// isKeyRefused reads the SSH client's text, as it has no type for this error.
func isKeyRefused(err error) bool { return strings.Contains(err.Error(), "unable to authenticate") }

func (s *sshSession) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	refs := packp.NewAdvRefs()
	err := refs.Decode(&limitedReader{Reader: s.stdout, left: maxListingSize, err: errListingTooLarge})
	if errors.Is(err, packp.ErrEmptyInput) {
		said := "nothing"
		select {
		case text := <-s.complaint:
			said = cmp.Or(text, said)
		case <-time.After(complaintWait):
		}
		return nil, fmt.Errorf("there is no such repository, or the key may not read it. The server said: %s", said)
	}
	transport.FilterUnsupportedCapabilities(refs.Capabilities)
	return refs, err
}

func (s *sshSession) UploadPack(_ context.Context, req *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	s.asked = true
	if err := req.UploadRequest.Encode(s.stdin); err != nil {
		return nil, err
	}
	if err := pktline.NewEncoder(s.stdin).EncodeString("done\n"); err != nil {
		return nil, err
	}
	resp := packp.NewUploadPackResponse(req)
	return resp, resp.Decode(io.NopCloser(s.stdout))
}

func (s *sshSession) Close() error {
	if !s.asked {
		// Asking for nothing ends the server's command without an error in its log.
		_, _ = s.stdin.Write(pktline.FlushPkt)
	}
	return s.hangUp()
}

func (r *remote) sshConfig() (*ssh.ClientConfig, error) {
	if !r.isHome() {
		return nil, fmt.Errorf(
			"SSH needs a key, and the source's credentials are sent to %s alone: use an https or relative URL",
			originOf(r.home))
	}
	secret := r.opts.Secret
	if len(secret["identity"]) == 0 {
		return nil, failure.Errorf("SSH needs a key: %s", giveSecret("identity and known_hosts"))
	}
	if len(secret["known_hosts"]) == 0 {
		return nil, failure.Errorf(
			"%s has no known_hosts, so the server can't be recognised: add the output of ssh-keyscan",
			failure.SourceSecretRef)
	}
	signer, err := readIdentity(secret["identity"], secret["password"])
	if err != nil {
		return nil, err
	}
	hosts, err := readKnownHosts(secret["known_hosts"])
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{
		User:              cmp.Or(r.user.Username(), string(secret["username"]), "git"),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyAlgorithms: hosts.HostKeyAlgorithms(hostPort(r.url)),
		HostKeyCallback: func(host string, address net.Addr, key ssh.PublicKey) error {
			err := hosts.HostKeyCallback()(host, address, key)
			offered := key.Type() + " " + ssh.FingerprintSHA256(key)
			switch {
			case err == nil:
				return nil
			case knownhosts.IsHostUnknown(err):
				return fmt.Errorf(
					"known_hosts has no key for %s, which offers %s: if that is right, add the output of ssh-keyscan",
					knownhosts.Normalize(host), offered)
			}
			return fmt.Errorf("the host key of %s (%s) is not one that known_hosts accepts: "+
				"update it only if you know why the key changed",
				knownhosts.Normalize(host), offered)
		},
	}, nil
}

// readIdentity drops the parser's errors, which may quote the Secret.
func readIdentity(key, passphrase []byte) (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey(key)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if len(passphrase) == 0 {
			return nil, failure.Errorf("identity in %s has a passphrase: add it to the Secret as password",
				failure.SourceSecretRef)
		}
		signer, err = ssh.ParsePrivateKeyWithPassphrase(key, []byte(strings.TrimRight(string(passphrase), "\r\n")))
	}
	if errors.Is(err, x509.IncorrectPasswordError) {
		return nil, failure.Errorf("password in %s is not the passphrase of its identity", failure.SourceSecretRef)
	}
	if err != nil {
		return nil, failure.Errorf("identity in %s is not an SSH private key", failure.SourceSecretRef)
	}
	return signer, nil
}

// readKnownHosts goes through a file, as the library reads nothing else.
func readKnownHosts(data []byte) (*knownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp("", "known_hosts-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	hosts, err := knownhosts.NewDB(file.Name())
	if err != nil {
		return nil, failure.Errorf("known_hosts in %s can't be read: fill it with the output of ssh-keyscan",
			failure.SourceSecretRef)
	}
	return hosts, nil
}
