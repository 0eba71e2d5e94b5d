package kustomize

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Remote is a Git repository at a ref, or one file on the web.
type Remote struct {
	// URL may hold credentials.
	URL   string
	IsGit bool
	// Ref is a branch, a tag, a full ref or a commit.
	Ref        string
	Submodules bool
	// Timeout is zero if the address gives none.
	Timeout time.Duration
}

// reading is one thing that an address may mean: a file, or a folder of a repository.
type reading struct {
	Remote
	folder string
	// name is the Remote in messages. It holds no credentials.
	name string
}

// knownHosts need no scheme before them.
const knownHosts = `(github\.com|gitlab\.com|bitbucket\.org)`

var (
	// remote matches what kustomize would download or clone.
	remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|[\w.-]+@[\w.-]+[:/]|` + knownHosts + `[:/])`)

	scpForm  = regexp.MustCompile(`^([\w.-]+@[\w.-]+)[:/]`)
	bareHost = regexp.MustCompile(`(?i)^` + knownHosts + `[:/]`)
	// repositoryEnds find where a URL's path leaves the repository for a folder. The first that matches decides.
	repositoryEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?/_git/[^/]+)(.*)$`),
		regexp.MustCompile(`^(.+?)//(.*)$`),
		regexp.MustCompile(`^(.+?\.git)(/.*|)$`),
		regexp.MustCompile(`^(/[^/]+/[^/]+)(.*)$`),
	}
)

// readAddress returns what an address in a kustomization may mean, the likelier first.
// Over HTTP it may be a file or a repository, and kustomize too finds out by trying.
func readAddress(text string) ([]reading, error) {
	full := strings.TrimPrefix(text, "git::")
	full = scpForm.ReplaceAllString(full, "ssh://$1/")
	full = bareHost.ReplaceAllString(full, "https://$1/")
	address, err := url.Parse(full)
	if err != nil {
		return nil, errors.New("this remote address is not a valid URL")
	}
	if !slices.Contains([]string{"https", "http", "ssh"}, address.Scheme) || address.Host == "" {
		return nil, errors.New("a remote address must begin with https://, http:// or ssh://, and a host")
	}
	var readings []reading
	if repository, ok := asRepository(*address); ok {
		readings = append(readings, repository)
	}
	if full == text && address.Scheme != "ssh" {
		readings = append(readings, reading{Remote: Remote{URL: text}, name: public(*address)})
	}
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(address.Path))
	if isManifest && !strings.Contains(address.Path, "//") {
		slices.Reverse(readings)
	}
	if len(readings) == 0 {
		return nil, errors.New("this address names no repository. Write it as https://HOST/TEAM/REPOSITORY//FOLDER")
	}
	return readings, nil
}

func asRepository(address url.URL) (found reading, ok bool) {
	query := address.Query()
	found.IsGit, found.Ref = true, cmp.Or(query.Get("ref"), query.Get("version"), "HEAD")
	// Kustomize takes the default for a value that it can't read.
	submodules, err := strconv.ParseBool(query.Get("submodules"))
	found.Submodules = submodules || err != nil
	if found.Timeout, err = time.ParseDuration(query.Get("timeout")); err != nil {
		found.Timeout, _ = time.ParseDuration(query.Get("timeout") + "s")
	}
	for _, end := range repositoryEnds {
		if parts := end.FindStringSubmatch(address.Path); parts != nil {
			repository := url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host, Path: parts[1]}
			found.URL, found.folder = repository.String(), cmp.Or(strings.Trim(parts[2], "/"), ".")
			found.name = public(repository) + "@" + found.Ref
			return found, true
		}
	}
	return reading{}, false
}

func public(address url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
