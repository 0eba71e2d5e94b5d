package oci

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

// Matching says what the path in a Docker configuration's key means.
type Matching int

const (
	// ByPath is the kubelet's way: a key with a path serves only the repositories under it.
	ByPath Matching = iota
	// ByHost is Docker's and Helm's way: where no key fits by its path, any key of the same host will do.
	ByHost
)

// LoginFrom returns the most specific login for repo in a Docker configuration, new or old in format, or nil.
// Credential helpers are never run.
func LoginFrom(config []byte, repo name.Repository, matching Matching) (*authn.AuthConfig, error) {
	var modern struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	err := json.Unmarshal(config, &modern)
	if err == nil && modern.Auths == nil {
		err = json.Unmarshal(config, &modern.Auths)
	}
	if err != nil {
		// The parser's own words may quote the text.
		return nil, errors.New(
			`it is not a Docker configuration, such as {"auths": {"HOST": {"username": ..., "password": ...}}}`,
		)
	}
	var best *authn.AuthConfig
	bestScore := -1
	for _, key := range slices.Sorted(maps.Keys(modern.Auths)) {
		if score := specificity(key, repo, matching); score > bestScore {
			best, bestScore = new(modern.Auths[key]), score
		}
	}
	return best, nil
}

// specificity is negative if key is not for repo. As with the kubelet, a * stands for one label of the host.
func specificity(key string, repo name.Repository, matching Matching) int {
	if _, rest, ok := strings.Cut(key, "://"); ok {
		key = rest
	}
	host, prefix, _ := strings.Cut(strings.TrimRight(key, "/"), "/")
	isUnder := func(prefix string) bool {
		return prefix == "" || strings.HasPrefix(repo.RepositoryStr()+"/", prefix+"/")
	}
	// The path may begin with the version of the registry's API.
	if api, rest, _ := strings.Cut(prefix, "/"); (api == "v1" || api == "v2") && (rest == "" || !isUnder(prefix)) {
		prefix = rest
	}
	want, have := labels(host), labels(repo.RegistryStr())
	matches, _ := path.Match(want, have)
	switch {
	case isUnder(prefix) && want == have:
		return 2*len(prefix) + 2
	case isUnder(prefix) && matches:
		return 2*len(prefix) + 1
	case matching == ByHost && want == have:
		return 0
	}
	return -1
}

func labels(host string) string {
	if host = strings.ToLower(host); host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	return strings.NewReplacer(".", "/", ":", "/:").Replace(host)
}
