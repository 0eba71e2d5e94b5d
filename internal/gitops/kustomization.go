package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/kustomize"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
)

// output is what a Kustomization's files and variables come to.
type output struct {
	objects []*object
	used    []string
}

// outcome is what came of applying a Kustomization in one pass.
type outcome struct {
	output
	problems, warnings []Problem
	// unread is its folder, if that could not be built.
	unread string
}

func (out *outcome) fail(at decode.Position, k ID, format string, args ...any) {
	problem := problemAt(at, k, "%s: %s", k, fmt.Sprintf(format, args...))
	problem.Hides = true
	out.problems = append(out.problems, problem)
}

type buildKey struct {
	builder       *kustomize.Builder
	kustomization digest
	at            decode.Position
}

type applyKey struct {
	buildKey
	variables digest
}

func sourceOf(k *kustomizev1.Kustomization) ID {
	ref := k.Spec.SourceRef
	return ID{ref.Kind, cmp.Or(ref.Namespace, k.Namespace), ref.Name}
}

// isReady reports whether all that a Kustomization reads has been found.
func (p *pass) isReady(o *object) bool {
	k := o.kustomization()
	if _, given := p.folderOf(sourceOf(k)); !given && p.find(sourceOf(k)) == nil {
		return false
	}
	return k.Spec.PostBuild == nil ||
		!slices.ContainsFunc(k.Spec.PostBuild.SubstituteFrom, func(ref kustomizev1.SubstituteReference) bool {
			return p.find(ID{ref.Kind, k.Namespace, ref.Name}) == nil
		})
}

func (p *pass) apply(ctx context.Context, o *object) *outcome {
	k, out := o.kustomization(), &outcome{}
	source := p.locate(ctx, sourceOf(k), nil)
	if source.err != nil {
		at := o.places.At("spec.sourceRef")
		if errors.Is(source.err, errNotFetched) {
			out.warnings = append(out.warnings, problemAt(at, o.id, "skipped %s: %v", o.id, source.err))
		} else {
			out.fail(at, o.id, "%v", source.err)
		}
		if o.path != "." {
			out.unread = o.path
		}
		return out
	}
	key := applyKey{buildKey: buildKey{p.builder(source.tree, source.ignore), o.digest, o.position()}}
	built := p.built.Get(key.buildKey, func() kustomize.Result { return key.builder.Build(&k.Spec, o.places) })
	for _, diagnostic := range built.Problems {
		out.problems = append(out.problems, Problem{Diagnostic: diagnostic, Object: o.id, Hides: true})
	}
	for _, diagnostic := range built.Warnings {
		out.warnings = append(out.warnings, Problem{Diagnostic: diagnostic, Object: o.id})
	}
	if len(built.Problems) > 0 && o.path != "." {
		out.unread = p.name(source.tree, o.path)
	}
	a := &applier{walk: p.walk, dialect: decode.Kustomize, owner: k, variables: p.variablesOf(ctx, o, out)}
	key.variables = a.variables.digest()
	out.output = *p.applied.Get(key, func() *output {
		return &output{parallel.Map(built.Objects, a.apply), built.Used}
	})
	return out
}
