package affected

import (
	"errors"
	"net"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// Address is a repository's URL with its spelling taken out: all the URLs of one repository give the same Address.
// It holds no user, password or query, so it is safe to show.
//
// Where there is doubt, two URLs count as one. A needless match costs a poll, and a missed one delays a deploy.
type Address string

const ociScheme = "oci"

// scpLike matches Git's short form of an SSH URL, user@host:path.
var scpLike = regexp.MustCompile(`^([^@/:]+@[^@/:]+):(.+)$`)

// sameHost maps a service's further names to its first.
var sameHost = map[string]string{
	"ssh.github.com":          "github.com",
	"altssh.gitlab.com":       "gitlab.com",
	"altssh.bitbucket.org":    "bitbucket.org",
	"index.docker.io":         "docker.io",
	"registry-1.docker.io":    "docker.io",
	"registry.hub.docker.com": "docker.io",
}

var errNoURL = errors.New("must look like https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or oci://HOST/PATH")

// ParseAddress reads the URL of a Git repository, an HTTP Helm repository, or a repository in a registry.
// Its error never quotes the text, which may hold a password.
func ParseAddress(text string) (Address, error) {
	parsed, err := url.Parse(scpLike.ReplaceAllString(strings.TrimSpace(text), "ssh://$1/$2"))
	if err != nil || parsed.Hostname() == "" {
		return "", errNoURL
	}
	host := strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."), "www.")
	if first, ok := sameHost[host]; ok {
		host = first
	}
	folder := strings.TrimSuffix(path.Clean("/"+strings.ToLower(parsed.Path)), "/")
	switch parsed.Scheme {
	case "http", "https", "ssh", "git":
		// One Git server has a port for HTTPS and another for SSH.
		return Address(host + strings.TrimSuffix(strings.TrimSuffix(folder, ".git"), "/")), nil
	case ociScheme:
		if port := parsed.Port(); port != "" && port != "80" && port != "443" {
			host = net.JoinHostPort(host, port)
		}
		if tagOrDigest := strings.IndexAny(folder, ":@"); tagOrDigest >= 0 {
			folder = folder[:tagOrDigest]
		}
		return Address(ociScheme + "://" + host + folder), nil
	}
	return "", errNoURL
}
