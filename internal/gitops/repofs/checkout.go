package repofs

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// checkout is a repository on disk.
type checkout struct {
	root string
	// gitDir is empty outside Git. commonDir differs from it in a linked work tree.
	gitDir, commonDir string
	remotes           []remoteRepository
	// upstreams holds the ref that each local branch tracks.
	upstreams map[string]string
	// partial says that the clone was made with a filter.
	partial bool
	// otherFormat is the setting by which the repository has a format that go-git can't read, if there is one.
	otherFormat string

	readIndex sync.Once
	// tracked is nil if the index can't be read.
	tracked map[string]bool
}

type remoteRepository struct{ name, url string }

// Open returns the work tree that holds a file or folder, and that one's path within it.
// Outside Git, the root is the current folder if that holds it, or else the folder itself.
func Open(name string) (t *Tree, within string, err error) {
	full, err := filepath.Abs(name)
	if err == nil {
		_, err = os.Stat(full)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s can't be read: %w", name, pathCause(err))
	}
	c := findCheckout(full)
	root, err := os.OpenRoot(c.root)
	if err != nil {
		return nil, "", err
	}
	if within, err = filepath.Rel(c.root, full); err != nil {
		return nil, "", err
	}
	return &Tree{store: fsStore{root.FS()}, checkout: c}, filepath.ToSlash(within), nil
}

// findCheckout does not follow the links in full, so that one which a repository holds can't choose the root.
func findCheckout(full string) *checkout {
	start := full
	if stat, err := os.Stat(full); err == nil && !stat.IsDir() {
		start = filepath.Dir(full)
	}
	var top *checkout
	for dir := start; ; dir = filepath.Dir(dir) {
		if gitDir := pointedTo(filepath.Join(dir, ".git"), "gitdir:"); gitDir != "" {
			top = &checkout{root: dir, gitDir: gitDir, commonDir: gitDir}
			break
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if top != nil {
		if common := pointedTo(filepath.Join(top.gitDir, "commondir"), ""); common != "" {
			top.commonDir = common
		}
		top.readConfig()
		return top
	}
	if here, err := os.Getwd(); err == nil && here != filepath.Dir(here) {
		if within, err := filepath.Rel(here, start); err == nil && filepath.IsLocal(within) {
			return &checkout{root: here}
		}
	}
	return &checkout{root: start}
}

// pointedTo returns name if it is a folder, the folder that it names after prefix if it is a file, and else "".
func pointedTo(name, prefix string) string {
	if stat, err := os.Stat(name); err == nil && stat.IsDir() {
		return name
	}
	text, err := os.ReadFile(name)
	target, ok := strings.CutPrefix(string(text), prefix)
	if err != nil || !ok {
		return ""
	}
	if target = strings.TrimSpace(target); filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(name), target)
}

func (c *checkout) readConfig() {
	text, err := os.ReadFile(filepath.Join(c.commonDir, "config"))
	parsed := config.New()
	if err != nil || config.NewDecoder(strings.NewReader(string(text))).Decode(parsed) != nil {
		return
	}
	for _, remote := range parsed.Section("remote").Subsections {
		c.partial = c.partial || remote.HasOption("promisor")
		for _, url := range remote.OptionAll("url") {
			c.remotes = append(c.remotes, remoteRepository{remote.Name, url})
		}
	}
	for _, usual := range []config.Option{{Key: "objectFormat", Value: "sha1"}, {Key: "refStorage", Value: "files"}} {
		if value := parsed.Section("extensions").Option(usual.Key); value != "" && value != usual.Value {
			c.otherFormat = "extensions." + usual.Key + "=" + value
		}
	}
	c.upstreams = map[string]string{}
	for _, branch := range parsed.Section("branch").Subsections {
		c.upstreams[branch.Name] = branch.Option("merge")
	}
}

// Root returns the folder of a work tree, or of the work tree that a revision came from. It is empty for an artifact.
func (t *Tree) Root() string {
	if t.checkout == nil {
		return ""
	}
	return t.checkout.root
}

// Narrow returns a tree whose root is a folder of this one, if this one's root was only a guess, as it is outside Git.
func (t *Tree) Narrow(dir string) (*Tree, bool) {
	if t.checkout == nil || t.checkout.gitDir != "" {
		return nil, false
	}
	inner, err := t.Sub(dir)
	if err != nil {
		return nil, false
	}
	// Hiding the store's type makes the folder its files' home.
	return &Tree{store: struct{ store }{inner.store}, checkout: &checkout{root: filepath.Join(t.Root(), dir)}}, true
}

// Remotes returns the URLs of the repository's remotes. They may hold credentials.
func (t *Tree) Remotes() []string {
	if t.checkout == nil {
		return nil
	}
	urls := make([]string, len(t.checkout.remotes))
	for i, remote := range t.checkout.remotes {
		urls[i] = remote.url
	}
	return urls
}

// Untracked reports whether Git's index has nothing at or beneath a path of a work tree.
// It is false for any other tree.
func (t *Tree) Untracked(name string) bool {
	if t.checkout == nil || t.checkout.gitDir == "" || t.commit != "" {
		return false
	}
	c := t.checkout
	c.readIndex.Do(func() {
		if index, err := c.storage().Index(); err == nil {
			c.tracked = map[string]bool{}
			for _, e := range index.Entries {
				for name := e.Name; !c.tracked[name]; name = path.Dir(name) {
					c.tracked[name] = true
				}
			}
		}
	})
	return c.tracked != nil && !c.tracked[name]
}

// IsRemote reports whether url names one of the repository's remotes, by whichever protocol, port and user.
func (t *Tree) IsRemote(url string) bool {
	return slices.ContainsFunc(t.Remotes(), func(remote string) bool { return SameRepository(remote, url) })
}

// SameRepository reports whether two Git URLs name one repository.
func SameRepository(a, b string) bool { return place(a) != "" && place(a) == place(b) }

func place(url string) string {
	endpoint, err := transport.NewEndpoint(url)
	if err != nil || url == "" {
		return ""
	}
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(endpoint.Host), "ssh."), "altssh.")
	name := strings.TrimSuffix(strings.Trim(strings.ToLower(endpoint.Path), "/"), ".git")
	if host == "dev.azure.com" {
		name = strings.Replace(strings.TrimPrefix(name, "v3/"), "/_git/", "/", 1)
	}
	return host + "/" + name
}
