package postrender

import (
	"fmt"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/manifest/kustomizelock"
)

// hooks post-renders hooks in place, in a stream of their own, unless postRenderStrategy is nohooks. Call it once: a
// patch applied twice may add an item twice. A hook's name, events, weight and policies follow its patched manifest.
// A hook that a patch deletes is left with no events, so that Helm never runs it. On an error, no hook is changed.
func (r *Renderer) hooks(hooks []*release.Hook, seen seenObjects) error {
	if r.SkipHooks && len(r.PostRenderers) == 0 {
		return nil
	}
	// Helm has split its hooks into one document each.
	documents := make([]manifest.Document, len(hooks))
	for i, hook := range hooks {
		parsed, err := manifest.Documents(hook.Manifest)
		if err != nil {
			return fmt.Errorf("reading the hook in %s: %w", hook.Path, err)
		}
		if len(parsed) > 1 {
			return fmt.Errorf("the hook in %s has more than one document", hook.Path)
		}
		if len(parsed) == 1 {
			documents[i] = parsed[0]
		}
	}
	if r.SkipHooks {
		return kustomizelock.Do(func() error {
			seen.add(objects(documents))
			return nil
		})
	}
	if err := r.apply(documents, seen); err != nil {
		return err
	}
	changed := make([]release.Hook, len(hooks))
	for i, hook := range hooks {
		var err error
		if changed[i], err = rewrite(*hook, documents[i].Content); err != nil {
			return err
		}
	}
	for i, hook := range hooks {
		*hook = changed[i]
	}
	return nil
}

func rewrite(hook release.Hook, content map[string]any) (release.Hook, error) {
	if content == nil {
		hook.Manifest, hook.Events = "", nil
		return hook, nil
	}
	text, err := manifest.Marshal(content)
	if err != nil {
		return hook, err
	}
	hook.Manifest = string(text)
	parsed, _, err := releaseutil.SortManifests(map[string]string{"hook": hook.Manifest}, nil, releaseutil.InstallOrder)
	if err != nil || len(parsed) != 1 {
		return hook, fmt.Errorf(
			"%s %q in %s is no longer a valid hook after spec.postRenderers and spec.commonMetadata: "+
				"a hook can be changed or deleted, but must keep a known event in its %s annotation",
			hook.Kind, hook.Name, hook.Path, release.HookAnnotation)
	}
	patched := parsed[0]
	// Helm trims what it parses, which would cost block text at the end its last newline.
	patched.Manifest, patched.Path, patched.LastRun = hook.Manifest, hook.Path, hook.LastRun
	return *patched, nil
}
