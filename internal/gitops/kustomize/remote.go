package kustomize

import (
	"cmp"
	"fmt"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

const (
	// RemoteFile is the name under which Remotes.Fetch returns a file.
	RemoteFile = "file"
	// maxRemoteDepth stops remote bases that go on naming new ones.
	maxRemoteDepth = 16
)

// Remotes downloads what kustomizations name by address, once for all the Builders that share it.
type Remotes struct {
	// Fetch returns a repository's files by their paths, or a file as RemoteFile. It is called concurrently.
	Fetch func(Remote) (map[string][]byte, error)

	fetched parallel.Memo[Remote, fetched]
}

type fetched struct {
	builder *Builder
	err     error
}

// accepts says what a field of a kustomization can name.
type accepts struct{ files, folders bool }

// spot is a file or folder, with the run that reads its tree.
type spot struct {
	*run
	path  string
	isDir bool
}

// reach is locate, for the fields that may also have an address.
func (r *run) reach(l *layer, name string, at decode.Position, field accepts) (spot, bool) {
	if r.Remotes == nil || !remote.MatchString(name) {
		resolved, isDir, ok := r.locate(l, name, at)
		return spot{r, resolved, isDir}, ok
	}
	if r.remoteDepth == maxRemoteDepth {
		r.problem(at, "remote bases include one another more than %d deep. Remove one of the references",
			maxRemoteDepth)
		return spot{}, false
	}
	readings, failure := readAddress(name)
	for _, meaning := range readings {
		if meaning.IsGit && !field.folders || !meaning.IsGit && !field.files {
			continue
		}
		got := r.Remotes.fetched.Get(meaning.Remote, func() fetched { return r.fetch(meaning) })
		if got.err == nil {
			return r.enter(got.builder, meaning, at)
		}
		failure = cmp.Or(failure, got.err)
	}
	switch {
	case failure != nil:
		r.problem(at, "%v", failure)
	case field.files:
		r.problem(at, "this remote address must name a file, and begin with https:// or http://")
	default:
		r.problem(at, "this remote address must name a folder, as in https://HOST/TEAM/REPOSITORY//FOLDER")
	}
	return spot{}, false
}

func (r *run) fetch(from reading) fetched {
	downloaded, err := r.Remotes.Fetch(from.Remote)
	if err != nil {
		return fetched{err: fmt.Errorf("%s can't be fetched: %w", from.name, err)}
	}
	name := func(path string) string {
		if from.IsGit {
			return from.name + ":" + path
		}
		return from.name
	}
	return fetched{builder: &Builder{
		Tree: repofs.FromFiles(downloaded), Name: name, Wanted: r.Wanted, Cache: r.Cache, Remotes: r.Remotes,
	}}
}

// enter goes on with the same build in a downloaded tree, which its own paths can't leave.
func (r *run) enter(builder *Builder, from reading, at decode.Position) (spot, bool) {
	inner := &run{Builder: builder, outer: cmp.Or(r.outer, r), remoteDepth: r.remoteDepth + 1}
	if !from.IsGit {
		return spot{run: inner, path: RemoteFile}, true
	}
	dir, isDir, err := builder.Tree.Resolve(from.folder)
	switch {
	case err != nil:
		r.problem(at, "%s", unreadable(builder.Name(from.folder), err))
	case !isDir:
		r.problem(at, "%s is a file, and an address in Git must name a folder", builder.Name(from.folder))
	}
	return spot{inner, dir, true}, err == nil && isDir
}
