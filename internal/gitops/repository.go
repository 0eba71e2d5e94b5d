package gitops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

// Hiding says why the values of a Secret or ConfigMap are not known.
type Hiding int

const (
	// NotHidden objects are as they were written, or are nowhere.
	NotHidden Hiding = iota
	// Encrypted objects can be read, with a placeholder for each value that SOPS encrypted.
	Encrypted
	// Produced Secrets are not found, but an ExternalSecret or a SealedSecret would make them.
	Produced
)

// Objects is a client.Reader of a repository's objects.
type Objects struct {
	client.Reader
	byID map[ID]*object
}

func newObjects(byID map[ID]*object) *Objects {
	var values []client.Object
	for _, o := range byID {
		if o.value != nil {
			values = append(values, o.value)
		}
	}
	return &Objects{decode.NewSet(values).Reader(nil), byID}
}

// Get implements client.Reader. For an object that is there but has problems, its error is not NotFound.
func (o *Objects) Get(
	ctx context.Context,
	key client.ObjectKey,
	into client.Object,
	options ...client.GetOption,
) error {
	id := ID{reflect.TypeOf(into).Elem().Name(), key.Namespace, key.Name}
	if found := o.byID[id]; found != nil && found.failed() {
		return fmt.Errorf("%s has a problem at %s", id, found.problems[0].Position)
	}
	return o.Reader.Get(ctx, key, into, options...)
}

// Hidden says whether the values of a Secret or ConfigMap are known.
func (o *Objects) Hidden(id ID) Hiding {
	if found := cmp.Or(o.byID[id], o.byID[ID{id.Kind, anyNamespace, id.Name}]); found != nil {
		return found.hiding
	}
	return NotHidden
}

// knownObjects returns all that find would.
func (p *pass) knownObjects() *Objects {
	byID := maps.Clone(p.loose.byID)
	for _, objects := range []map[ID]*placed{p.former, p.objects} {
		for id, o := range objects {
			byID[id] = o.object
		}
	}
	return newObjects(byID)
}

func compareIDs(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (p *pass) repository(ctx context.Context) *Repository {
	p.expandSets(ctx)
	r := &Repository{pass: p, SecretValues: slices.Sorted(maps.Keys(p.secrets))}
	byID := make(map[ID]*object, len(p.objects))
	ids := slices.SortedFunc(maps.Keys(p.objects), compareIDs)
	for _, id := range ids {
		o := p.objects[id]
		byID[id] = o.object
		switch value := o.value.(type) {
		case *helmv2.HelmRelease:
			r.Releases = append(r.Releases, &Release{value, Origin{o.position(), o.parents()}})
		case *kustomizev1.Kustomization:
			r.Kustomizations = append(r.Kustomizations, id)
		}
	}
	r.Objects = newObjects(byID)
	p.snapshot = func() *Objects { return r.Objects }
	p.checkDependencies(ids)
	p.warnOfUnusedCheckout(ids)
	masker := redact.New(r.SecretValues...)
	r.Problems, r.Warnings = tidy(p.problems, masker), tidy(p.warnings, masker)
	return r
}

// tidy sorts and masks problems, and drops those that repeat one, as when a file is part of many builds.
func tidy(problems []Problem, masker *redact.Masker) []Problem {
	for i := range problems {
		problems[i].Message = masker.String(problems[i].Message)
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Message, b.Message),
			compareIDs(a.Object, b.Object),
		)
	})
	var kept []Problem
	for _, problem := range problems {
		if last := len(kept) - 1; last >= 0 && kept[last].Diagnostic == problem.Diagnostic {
			kept[last].Hides = kept[last].Hides || problem.Hides
		} else {
			kept = append(kept, problem)
		}
	}
	return kept
}
