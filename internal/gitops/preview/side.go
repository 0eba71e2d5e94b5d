package preview

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/source"
)

const (
	secretKind = "Secret"
	crdKind    = "CustomResourceDefinition"
)

// Location is a path in one state of a repository.
type Location struct {
	Tree *repofs.Tree
	Path string
	// Name is that of the base's revision, for messages. It is empty for the state that is being previewed.
	Name string
	// Commit is that of a Tree that came with no history.
	Commit string

	// mergesInto are the branches of the base that it is compared with.
	mergesInto []string
}

// side is a Location that has been walked.
type side struct {
	Location
	repo     *gitops.Repository
	releases map[client.ObjectKey]*gitops.Release
	files    *source.Files
	mask     *redact.Masker
	// otherReleases are those of the side that it is compared with.
	otherReleases []*gitops.Release
}

// Walk returns the objects at a place, with the Session's sources for Kustomizations that are not in the checkout.
func (s *Session) Walk(ctx context.Context, at Location) (*gitops.Repository, error) {
	opts := s.opts.Walk
	// The change that mends them must be able to pass.
	opts.AllowRemovedAPIs = opts.AllowRemovedAPIs || at.Name != ""
	opts.Fetch = func(ctx context.Context, objects *gitops.Objects, from client.Object) (fs.FS, error) {
		id := gitops.ID{Kind: reflect.TypeOf(from).Elem().Name(), Namespace: from.GetNamespace(), Name: from.GetName()}
		files, skipped, err := s.sources.Download(ctx, s.filesOf(ctx, at, objects), id.Kind, id.Key())
		if err != nil {
			return nil, err
		}
		for _, text := range skipped {
			s.warnf("%s: %s", id, text)
		}
		return repofs.FromFiles(files), nil
	}
	opts.FetchRemote, opts.MergesInto = s.fetchRemote, at.mergesInto
	return gitops.Walk(ctx, at.Tree, at.Path, opts)
}

func (s *Session) filesOf(ctx context.Context, at Location, objects *gitops.Objects) *source.Files {
	return &source.Files{
		ID: at.Name, Objects: objects,
		Withheld: func(key client.ObjectKey) bool {
			return objects.Hidden(gitops.ID{
				Kind:      secretKind,
				Namespace: key.Namespace,
				Name:      key.Name,
			}) != gitops.NotHidden ||
				s.opts.Walk.AllowMissingSecrets && apierrors.IsNotFound(objects.Get(ctx, key, &corev1.Secret{}))
		},
	}
}

func (s *Session) walk(ctx context.Context, at Location) (*side, error) {
	repo, err := s.Walk(ctx, at)
	if err != nil {
		return &side{Location: at, repo: &gitops.Repository{}}, err
	}
	d := &side{
		Location: at,
		repo:     repo,
		releases: map[client.ObjectKey]*gitops.Release{},
		mask:     redact.New(repo.SecretValues...),
	}
	for _, release := range repo.Releases {
		d.releases[client.ObjectKeyFromObject(release)] = release
	}
	d.files = s.filesOf(ctx, at, repo.Objects)
	d.files.Commit = sync.OnceValue(func() string {
		if head, err := at.Tree.At("HEAD"); err == nil {
			return head.Commit()
		}
		return at.Commit
	})
	d.files.Tree = func(kind string, key client.ObjectKey) (fs.FS, error) {
		local, err := repo.Local(ctx, gitops.ID{Kind: kind, Namespace: key.Namespace, Name: key.Name})
		if local == nil {
			return nil, err
		}
		return local, err
	}
	return d, nil
}

// walkBoth takes a path that only one side has for an empty one on the other.
func (s *Session) walkBoth(ctx context.Context, before, after Location) (base, head *side, err error) {
	after.mergesInto = before.Tree.Branches()
	failed := make(chan error, 1)
	go func() {
		var err error
		base, err = s.walk(ctx, before)
		failed <- err
	}()
	head, err = s.walk(ctx, after)
	switch baseErr := <-failed; {
	case err != nil && (baseErr != nil || !errors.Is(err, fs.ErrNotExist)):
		return nil, nil, err
	case baseErr != nil && !errors.Is(baseErr, fs.ErrNotExist):
		return nil, nil, fmt.Errorf("at %s: %w", before.Name, baseErr)
	case base.files != nil && head.files != nil:
		// Else every chart that is versioned by revision would change with every commit.
		base.files.Commit = head.files.Commit
		s.warnOfUnreleasedEdits(ctx, base, head)
	}
	gitops.Pair(base.repo, head.repo)
	base.otherReleases, head.otherReleases = head.repo.Releases, base.repo.Releases
	return base, head, nil
}

// say starts a message about this side.
func (d *side) say(text string) string {
	if d.Name != "" {
		text = "at " + d.Name + ": " + text
	}
	return d.mask.String(text)
}

// choose returns the releases that pass the filter on any side, in order.
func (s *Session) choose(sides ...*side) []client.ObjectKey {
	chosen, all, broken := map[client.ObjectKey]bool{}, 0, false
	for _, d := range sides {
		all, broken = all+len(d.releases), broken || len(d.repo.Problems) > 0
		for key, release := range d.releases {
			if s.opts.Filter.Takes(release) {
				chosen[key] = true
			}
		}
	}
	keys := slices.SortedFunc(maps.Keys(chosen), compareKeys)
	switch missing := s.opts.Filter.unmatched(keys); {
	case len(missing) > 0:
		s.errorf("found no HelmRelease named %s under %s: check the name, the path and the other filters",
			strings.Join(missing, ", "), sides[0].Path)
	case all == 0 && !broken:
		s.warnf("found no HelmRelease under %s", sides[0].Path)
	case len(keys) == 0 && !broken:
		s.warnf("no HelmRelease under %s passes the filters", sides[0].Path)
	}
	return keys
}

func compareKeys(a, b client.ObjectKey) int {
	if a.Namespace != b.Namespace {
		return strings.Compare(a.Namespace, b.Namespace)
	}
	return strings.Compare(a.Name, b.Name)
}
