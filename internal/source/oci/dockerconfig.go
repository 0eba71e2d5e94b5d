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

// LoginFrom returns the most specific login for repo in a Docker configuration, new or old in format, or nil.
// Credential helpers are never run.
func LoginFrom(config []byte, repo name.Repository) (*authn.AuthConfig, error) {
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
		if score := specificity(key, repo); score > bestScore {
			best, bestScore = new(modern.Auths[key]), score
		}
	}
	return best, nil
}

// specificity is negative if key is not for repo. As with the kubelet, a * stands for one label of the host.
func specificity(key string, repo name.Repository) int {
	key = strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")
	host, prefix, _ := strings.Cut(strings.TrimRight(key, "/"), "/")
	if prefix == "v1" || prefix == "v2" {
		prefix = ""
	}
	want, have := labels(host), labels(repo.RegistryStr())
	matches, _ := path.Match(want, have)
	switch {
	case prefix != "" && !strings.HasPrefix(repo.RepositoryStr()+"/", prefix+"/"):
		return -1
	case want == have:
		return 2*len(prefix) + 1
	case matches:
		return 2 * len(prefix)
	}
	return -1
}

func labels(host string) string {
	if host = strings.ToLower(host); host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	return strings.NewReplacer(".", "/", ":", "/:").Replace(host)
}
