package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// fullHistory is the depth that has no limit.
const fullHistory = 0

var errNotServed = errors.New("the server did not serve what was asked for")

// fetch downloads as little history as shows that the target's ref vouches for its commit. The caller closes the pack.
func (r *remote) fetch(ctx context.Context, refs *packp.AdvRefs, t target) (*pack, *object.Commit, error) {
	switch {
	case t.name == "":
		return r.fetchCommit(ctx, refs, t.commit)
	case t.isTag():
		return r.fetchTip(ctx, t.tip, t.commit)
	case t.tip == t.commit:
		// A server may refuse a tip that has moved on since the listing. The commit is then found in the history.
		if objects, commit, err := r.fetchTip(ctx, t.tip, t.commit); !errors.Is(err, errNotServed) {
			return objects, commit, err
		}
	}
	tip := func(refs *packp.AdvRefs) []plumbing.Hash {
		if now, err := lookup(refs, "ref", "", t.name); err == nil {
			return []plumbing.Hash{now.tip}
		}
		return nil
	}
	return r.search(ctx, tip, t.commit, t.label)
}

// fetchTip downloads one commit, which must be the tip or what the tip, a tag, points to.
func (r *remote) fetchTip(ctx context.Context, tip, hash plumbing.Hash) (*pack, *object.Commit, error) {
	objects, _, err := r.download(ctx, func(*packp.AdvRefs) []plumbing.Hash { return []plumbing.Hash{tip} }, 1)
	if err != nil {
		return nil, nil, err
	}
	commit, err := objects.peel(tip)
	if err == nil && commit.Hash != hash {
		err = fmt.Errorf("the server lists a tag at commit %s, but the tag points to %s", hash, commit.Hash)
	}
	if err != nil {
		objects.close()
		return nil, nil, err
	}
	return objects, commit, nil
}

// fetchCommit downloads a commit that is named by its hash alone, as spec.ref.commit and submodules do.
func (r *remote) fetchCommit(
	ctx context.Context,
	refs *packp.AdvRefs,
	hash plumbing.Hash,
) (*pack, *object.Commit, error) {
	if refs.Capabilities.Supports(capability.AllowReachableSHA1InWant) || slices.Contains(allTips(refs), hash) {
		if objects, commit, err := r.fetchTip(ctx, hash, hash); !errors.Is(err, errNotServed) {
			return objects, commit, err
		}
	}
	return r.search(ctx, allTips, hash, "any branch or tag")
}

func allTips(refs *packp.AdvRefs) []plumbing.Hash {
	tips := map[plumbing.Hash]bool{}
	for name, tip := range refs.References {
		if strings.HasPrefix(name, branchPrefix) || strings.HasPrefix(name, tagPrefix) {
			tips[tip] = true
		}
	}
	return slices.Collect(maps.Keys(tips))
}

// search downloads ever more history of some tips, until the commit is in it.
func (r *remote) search(
	ctx context.Context,
	tips func(*packp.AdvRefs) []plumbing.Hash,
	hash plumbing.Hash,
	where string,
) (*pack, *object.Commit, error) {
	for _, depth := range []int{16, 256, fullHistory} {
		objects, from, err := r.download(ctx, tips, depth)
		if err != nil {
			return nil, nil, err
		}
		commit, complete := objects.ancestor(from, hash)
		if commit != nil {
			return objects, commit, nil
		}
		objects.close()
		if complete {
			break
		}
	}
	return nil, nil, failure.Errorf("commit %s is not in the history of %s: %s",
		hash, where, checkRefAndPin)
}

// download fetches the wanted objects and their history to some depth, and returns what it asked for.
func (r *remote) download(
	ctx context.Context,
	wants func(*packp.AdvRefs) []plumbing.Hash,
	depth int,
) (*pack, []plumbing.Hash, error) {
	s, refs, err := r.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()

	req := packp.NewUploadPackRequestFromCapabilities(refs.Capabilities)
	if req.Wants = wants(refs); len(req.Wants) == 0 {
		return nil, nil, fmt.Errorf("%w: the ref is gone", errNotServed)
	}
	if depth != fullHistory && refs.Capabilities.Supports(capability.Shallow) {
		req.Depth = packp.DepthCommits(depth)
		if err := req.Capabilities.Set(capability.Shallow); err != nil {
			return nil, nil, err
		}
	}
	resp, err := s.UploadPack(ctx, req)
	if err != nil {
		return nil, nil, failure.Errorf("%w: %w", errNotServed, err)
	}
	defer resp.Close()

	var stream io.Reader = resp
	if req.Capabilities.Supports(capability.Sideband64k) {
		stream = sideband.NewDemuxer(sideband.Sideband64k, resp)
	} else if req.Capabilities.Supports(capability.Sideband) {
		stream = sideband.NewDemuxer(sideband.Sideband, resp)
	}
	objects, err := receivePack(ctx, stream, r.opts.maxSize())
	return objects, req.Wants, err
}
