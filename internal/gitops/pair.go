package gitops

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// Pair tells two states of a repository of each other, by which each knows better what its problems may hide.
func Pair(a, b *Repository) { a.other, b.other = b, a }

// Shares says whether the other state of a Pair has the same problem, on whichever line.
func (r *Repository) Shares(problem Problem) bool {
	return r.other != nil && slices.ContainsFunc(r.other.Problems, func(p Problem) bool {
		return p.File == problem.File && p.Message == problem.Message
	})
}

// failsUnchanged says whether the other state has a problem too, with the same files behind it.
// Otherwise a release may have been moved there.
func (r *Repository) failsUnchanged(problem Problem) bool {
	paths := []string{problem.File}
	if own := r.pass.objects[problem.Object]; own != nil {
		twin := r.other.pass.objects[problem.Object]
		if twin == nil || twin.digest != own.digest {
			return false
		}
		paths = nil
		// Other than a bootstrap's, a path of "." is nearly always in another source.
		if own.path != "" && (own.path != "." || own.id.Name == fluxSystem.Name) {
			paths = append(paths, own.path)
		}
		if problem.File != own.position().File {
			paths = append(paths, problem.File)
		}
	}
	return r.Shares(problem) && !slices.ContainsFunc(paths, r.differsAt)
}

func (r *Repository) differsAt(path string) bool {
	return !r.samePaths.Get(path, func() bool {
		own, ownErr := digestsAt(r.pass.tree, path)
		others, otherErr := digestsAt(r.other.pass.tree, path)
		return ownErr == nil && otherErr == nil && maps.Equal(own, others)
	})
}

// digestsAt returns those of the files at or beneath a path, which need not exist.
func digestsAt(t *repofs.Tree, path string) (map[string]digest, error) {
	digests := map[string]digest{}
	err := fs.WalkDir(t, path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := t.ReadFile(name)
		digests[name] = sha256.Sum256(data)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil, nil
	}
	return digests, err
}
