package gitops

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var variableName = regexp.MustCompile(`^[_a-zA-Z]\w*$`)

// variables are what a Kustomization's postBuild has to substitute.
type variables struct {
	Values map[string]variable
	// Partial means that a source of them can't be read, so any other name may have a value too.
	Partial bool
	// Lacking means that this is a problem, and that nothing may be made of a guess.
	Lacking bool

	owner ID
	// lax makes a variable that is not set empty.
	lax bool
}

type variable struct {
	Value  string
	Secret bool
}

func (v *variables) digest() digest {
	text, _ := json.Marshal(v)
	return sha256.Sum256(text)
}

func (v *variables) set(name, value string, secret bool) {
	v.Values[name] = variable{strings.ReplaceAll(value, "\n", ""), secret}
}

// variablesOf returns nil if Flux would substitute nothing.
func (p *pass) variablesOf(ctx context.Context, o *object, out *outcome) *variables {
	postBuild := o.kustomization().Spec.PostBuild
	if postBuild == nil {
		return nil
	}
	v := &variables{Values: map[string]variable{}, owner: o.id, lax: p.AllowUnsetVariables}
	for i, ref := range postBuild.SubstituteFrom {
		id, at := ID{
			ref.Kind,
			o.id.Namespace,
			ref.Name,
		}, o.places.At(fmt.Sprintf("spec.postBuild.substituteFrom[%d]", i))
		if ref.Kind != secretKind && ref.Kind != configMapKind {
			out.fail(at, o.id, "the kind of a substituteFrom must be Secret or ConfigMap, not %s", ref.Kind)
			v.Partial, v.Lacking = true, true
			continue
		}
		source, err := p.readVariables(ctx, id)
		switch {
		case err != nil:
			out.fail(at, o.id, "reading %s from the cluster: %v", id, err)
			v.Partial, v.Lacking = true, true
		case source == nil && (ref.Optional || p.AllowMissingSecrets):
			v.Partial = true
		case source == nil:
			out.fail(at, o.id,
				"its substituteFrom names %s, which is not in the repository. Add it, or pass --allow-missing-secrets",
				id)
			v.Partial, v.Lacking = true, true
		case source.failed():
			out.fail(at, o.id, "its substituteFrom names %s, which has a problem at %s", id, source.position())
			v.Partial, v.Lacking = true, true
		default:
			v.add(source)
		}
	}
	for name, value := range postBuild.Substitute {
		v.set(name, value, o.passesOn(value))
	}
	for _, name := range slices.Sorted(maps.Keys(v.Values)) {
		if !variableName.MatchString(name) {
			out.fail(o.places.At("spec.postBuild"), o.id,
				"%q can't name a variable. Use only letters, digits and _, and no digit first",
				name)
		}
	}
	if len(v.Values) == 0 && !v.Partial && postBuild.SubstituteStrategy != kustomizev1.SubstituteStrategyAlways {
		return nil
	}
	return v
}

// passesOn says whether a variable that the object sets holds a Secret's value, which a parent has put there.
func (o *object) passesOn(value string) bool {
	return slices.ContainsFunc(o.secrets, func(secret string) bool {
		return secret != "" && strings.Contains(value, secret)
	})
}

func (v *variables) add(source *object) {
	switch value := source.value.(type) {
	case *corev1.ConfigMap:
		for name, text := range value.Data {
			v.set(name, text, source.passesOn(text))
		}
	case *corev1.Secret:
		for name, data := range value.Data {
			v.set(
				name,
				string(data),
				source.hiding != Encrypted || !strings.HasPrefix(string(data), placeholder(name, "")),
			)
		}
	default:
		v.Partial = true
		for _, name := range source.keys {
			if variableName.MatchString(name) {
				v.set(name, placeholder(name, ""), false)
			}
		}
	}
}

type clusterAnswer struct {
	object *object
	err    error
}

// readVariables returns a Secret or ConfigMap of the repository, or the cluster's where the repository lacks or hides
// it.
func (p *pass) readVariables(ctx context.Context, id ID) (*object, error) {
	own := p.ask(id)
	if p.Cluster == nil || own != nil && own.hiding == NotHidden {
		return own, nil
	}
	live := p.inCluster.Get(id, func() clusterAnswer {
		var value client.Object = &corev1.ConfigMap{}
		if id.Kind == secretKind {
			value = &corev1.Secret{}
		}
		return clusterAnswer{&object{id: id, value: value}, p.Cluster.Get(ctx, id.Key(), value)}
	})
	if apierrors.IsNotFound(live.err) {
		return own, nil
	}
	return live.object, live.err
}
