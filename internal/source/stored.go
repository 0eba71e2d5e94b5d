package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

var (
	errNotStored   = errors.New("it is not in the cache: run once without --offline")
	errNeverStored = errors.New("it may hold Secrets, so it is never cached: run without --offline")
)

// record is a chart in a Store. It holds no URL, which may have a credential in it, and no key is made from a login.
type record struct {
	Chart   artifact.Chart `json:"chart"`
	Archive string         `json:"archive"`
}

// nameless returns the recipe without the source's name, so that equal sources share their charts.
func (r recipe) nameless() recipe {
	r.Origin.Ref = ref{Kind: r.Origin.Ref.Kind}
	return r
}

// question digests all that the job asks of its source, and no credential.
func (j *job) question(ctx context.Context) (string, error) {
	keys, err := j.get.verifiers(ctx, j.Checks)
	parts := []any{j.nameless(), j.Version, j.Pin, keys}
	switch o := j.Origin; {
	case err != nil, j.local != nil:
	case o.Git != nil:
		parts, err = j.gitQuestion(ctx, parts, o.Git, []ref{o.Ref})
	case o.Ref.Kind == sourcev1.ExternalArtifactKind:
		parts = append(parts, j.sourceRequest)
	}
	return digestOf(parts...), err
}

func (j *job) gitQuestion(
	ctx context.Context,
	parts []any,
	spec *sourcev1.GitRepositorySpec,
	seen []ref,
) ([]any, error) {
	namespace := j.Origin.Ref.Namespace
	if spec.Verification != nil {
		keys, err := j.get.secret(ctx, secretRef(namespace, &spec.Verification.SecretRef))
		if err != nil {
			return nil, err
		}
		parts = append(parts, keys)
	}
	for _, include := range spec.Include {
		other := ref{sourcev1.GitRepositoryKind, namespace, include.GitRepositoryRef.Name}
		// The fetch words the refusal of these.
		if slices.Contains(seen, other) || len(parts) > 3*maxIncludes {
			continue
		}
		obj, err := j.get(ctx, other)
		if err == nil {
			included := &obj.(*sourcev1.GitRepository).Spec
			parts, err = j.gitQuestion(ctx, append(parts, included), included, append(slices.Clip(seen), other))
		}
		if err != nil {
			return nil, fmt.Errorf("spec.include of %s: %w", other.Name, err)
		}
	}
	return parts, nil
}

// runStored is run, for a Client.
func (j *job) runStored(ctx context.Context) (_ built, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("its data could not be read: %v", fault)
		}
		if err != nil {
			err = j.fail(failure.ArtifactFailed, err)
		}
	}()
	question, err := j.question(ctx)
	if err != nil {
		return built{}, err
	}
	if j.local != nil {
		return j.obtain(ctx, digestOf("local", j.view, j.Origin.Ref, question), j.buildLocal)
	}
	return j.throughStore(ctx, question, j.locate, j.build)
}

// throughStore asks the source what the question leads to now, and downloads only what the Store lacks.
// Offline, it takes the last answer. Only charts are stored: the other files of a source may hold Secrets.
func (j *job) throughStore(ctx context.Context, question string,
	locate func(context.Context) (located, error), build func(context.Context, located) (built, error),
) (built, error) {
	store := j.session.store
	if j.session.offline && j.Whole {
		return built{}, errNeverStored
	}
	if j.session.offline {
		return j.obtain(ctx, question, func(context.Context) (built, error) {
			if b, ok := restore(store, question); ok {
				return b, nil
			}
			return built{}, errNotStored
		})
	}
	found, err := locate(ctx)
	if err != nil {
		return built{}, err
	}
	b, err := j.obtain(ctx, digestOf(question, found.id), func(ctx context.Context) (b built, err error) {
		content, ok := digestOf(question, found.content), false
		if found.content != "" {
			b, ok = restore(store, content)
		}
		if !ok || b.chart.NeedsCheck() {
			if b, err = build(ctx, found); err != nil || j.Whole {
				return b, err
			}
			store.Put(archiveKey(b.archive), b.archive)
		}
		entry := record{Chart: b.chart, Archive: archiveKey(b.archive)}
		entry.Chart.URL, entry.Chart.Verified = "", ""
		data, err := json.Marshal(entry)
		store.Put(content, data)
		store.Put(question, data)
		return b, err
	})
	if err == nil && found.admit != nil {
		err = found.admit(ctx, b.chart)
	}
	return b, err
}

func archiveKey(archive []byte) string { return fmt.Sprintf("archive %x", sha256.Sum256(archive)) }

func restore(store Store, key string) (b built, ok bool) {
	var entry record
	if data, ok := store.Get(key); !ok || json.Unmarshal(data, &entry) != nil || entry.Chart.Expired() {
		return built{}, false
	}
	b.chart = entry.Chart
	b.archive, ok = store.Get(entry.Archive)
	return b, ok
}
