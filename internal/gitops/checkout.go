package gitops

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// fluxSystem is the GitRepository that flux bootstrap makes.
var fluxSystem = ID{sourcev1.GitRepositoryKind, "flux-system", "flux-system"}

// fluxDefault is the branch of a GitRepository that has no ref.
const fluxDefault = "master"

// usualDefaults stand in for a default branch that the clone has not noted.
var usualDefaults = []string{"main", "master"}

// recogniseCheckout finds out which sources the checkout can stand for.
func (w *walk) recogniseCheckout() {
	// near are the branches that the checkout is on, or is to be merged into.
	near := append(w.tree.Branches(), w.MergesInto...)
	w.findBootstrap(near)
	w.hasFluxDefault = sync.OnceValue(func() bool { return w.tree.HasBranch(fluxDefault) })

	// A branch that no source follows is a change on its way to one that is followed. That is the default branch,
	// unless the bootstrap source names another.
	followed := false
	for id, o := range w.loose.byID {
		if git := o.gitRepository(); git != nil {
			isNear := w.tree.IsRemote(git.URL) && slices.Contains(near, branchOf(git))
			followed = followed || isNear || w.bootstrap[id]
		}
	}
	switch defaults := w.tree.DefaultBranches(); {
	case followed:
		w.branches = near
	case len(defaults) > 0:
		w.branches = slices.Concat(near, defaults)
	case slices.ContainsFunc(near, func(branch string) bool { return slices.Contains(usualDefaults, branch) }):
		w.branches = near
	default:
		w.branches = slices.Concat(near, usualDefaults)
	}
}

// findBootstrap finds the source through which a Kustomization applies its own file. The walk has started from that
// file, so that source is the checkout, whatever its ref, and also where the remotes don't tell, as in a fork.
func (w *walk) findBootstrap(near []string) {
	w.bootstrap = map[ID]bool{}
	for _, found := range w.loose.kustomizations {
		o := found.get()
		if o.failed() {
			continue
		}
		source := sourceOf(o.kustomization())
		appliesItself := strings.HasPrefix(found.file, o.path+"/") || o.path == "." && source.Name == fluxSystem.Name
		if source.Kind != sourcev1.ExternalArtifactKind && appliesItself {
			w.bootstrap[source] = true
		}
	}
	hasRemoteURL := func(id ID) bool {
		git := w.loose.byID[id].gitRepository()
		return git != nil && w.tree.IsRemote(git.URL)
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(w.loose.byID)), hasRemoteURL) {
		// The checkout is no fork, so a source with another URL only happens to have a folder of that name.
		maps.DeleteFunc(w.bootstrap, func(id ID, _ bool) bool { return !hasRemoteURL(id) })
	}
	if w.bootstrap[fluxSystem] || len(w.bootstrap) == 0 && len(w.tree.Remotes()) == 0 {
		w.bootstrap = map[ID]bool{fluxSystem: true}
	}
	isNear := func(id ID) bool {
		git := w.loose.byID[id].gitRepository()
		return git != nil && slices.Contains(near, branchOf(git))
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(w.bootstrap)), isNear) {
		maps.DeleteFunc(w.bootstrap, func(id ID, _ bool) bool { return !isNear(id) })
	}
}

// isCheckout says whether the checkout stands for a GitRepository: it must have both its URL and its ref.
func (p *pass) isCheckout(source ID, git *sourcev1.GitRepositorySpec) bool {
	if p.bootstrap[source] {
		return true
	}
	hasURL := p.tree.IsRemote(git.URL)
	for id := range p.bootstrap {
		if twin := p.ask(id).gitRepository(); twin != nil && repofs.SameRepository(twin.URL, git.URL) {
			if refOf(twin) == refOf(git) {
				return true
			}
			hasURL = true
		}
	}
	if hasURL && git.Reference == nil && !p.hasFluxDefault() {
		// It names no branch that the checkout could be told from.
		return true
	}
	return hasURL && slices.Contains(p.branches, branchOf(git))
}

// refOf returns the one field of spec.ref that counts, with a branch always in Branch.
func refOf(git *sourcev1.GitRepositorySpec) sourcev1.GitRepositoryRef {
	ref := *cmp.Or(git.Reference, &sourcev1.GitRepositoryRef{})
	switch branch, isBranch := strings.CutPrefix(ref.Name, "refs/heads/"); {
	case ref.Commit != "":
		return sourcev1.GitRepositoryRef{Commit: ref.Commit}
	case isBranch:
		return sourcev1.GitRepositoryRef{Branch: branch}
	case ref.Name != "":
		return sourcev1.GitRepositoryRef{Name: ref.Name}
	case ref.SemVer != "":
		return sourcev1.GitRepositoryRef{SemVer: ref.SemVer}
	case ref.Tag != "":
		return sourcev1.GitRepositoryRef{Tag: ref.Tag}
	}
	return sourcev1.GitRepositoryRef{Branch: cmp.Or(ref.Branch, fluxDefault)}
}

// branchOf returns "" for a source that follows no branch.
func branchOf(git *sourcev1.GitRepositorySpec) string { return refOf(git).Branch }

// warnOfUnusedCheckout speaks up where every source of the checkout's URL is at another ref,
// since the user's edits then show nowhere.
func (p *pass) warnOfUnusedCheckout(ids []ID) {
	var downloaded []*placed
	for _, id := range ids {
		o, source := p.objects[id], id
		if k := o.kustomization(); k != nil {
			source = sourceOf(k)
		} else if git := o.gitRepository(); git != nil && p.tree.IsRemote(git.URL) {
			downloaded = append(downloaded, o)
		} else {
			continue
		}
		if _, isLocal := p.local(source); isLocal {
			return
		}
	}
	for _, o := range downloaded {
		p.warnings = append(p.warnings, problemAt(o.places.At("spec.ref"), o.id,
			"%s has the checkout's URL but another ref, so it is downloaded, and nothing was read from the checkout "+
				"through a source. If the checkout stands for it, pass --source %s=.", o.id, o.id.Name))
	}
}
