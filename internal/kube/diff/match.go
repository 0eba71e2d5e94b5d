package diff

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// fits says whether id is pattern, or what pattern could have been if its name is random.
func (id identity) fits(pattern identity) bool {
	return id == pattern || id.kind == pattern.kind && id.namespace == pattern.namespace && fits(id.name, pattern.name)
}

// entry is an object of one side. Its zero value stands for one that the side lacks.
type entry struct {
	id identity
	// object is a copy, without the name and the namespace.
	object *unstructured.Unstructured
	// generated says that the name is made anew each time, so that several objects may share the identity.
	generated bool
	events    []string
}

// pair is one object on both sides.
type pair struct {
	before, after entry
	role          Role
	// hidden says that nothing vouches for its content.
	hidden bool
}

// matcher finds each object's counterpart on the other side, by its identity.
type matcher struct {
	Scope
	scopes manifest.Scopes
}

func newMatcher(before, after Side, scope Scope) matcher {
	return matcher{Scope: scope, scopes: manifest.ScopesOf(slices.Concat(before.All(), after.All()))}
}

func (m matcher) match(before, after Side) []pair {
	return append(m.matchObjects(before.Objects, after.Objects), m.matchHooks(before.Hooks, after.Hooks)...)
}

func (m matcher) entryOf(object *unstructured.Unstructured) entry {
	name := cmp.Or(object.GetName(), object.GetGenerateName())
	id := identity{kind: object.GroupVersionKind().GroupKind(), name: name}
	if m.scopes.Namespaced(id.kind) {
		id.namespace = cmp.Or(object.GetNamespace(), m.Namespace)
	}
	e := entry{id: id, object: object.DeepCopy(), generated: object.GetName() == "" || strings.Contains(name, random)}
	// These are the identity. Spelling out the release's namespace changes nothing.
	unstructured.RemoveNestedField(e.object.Object, "metadata", "namespace")
	unstructured.RemoveNestedField(e.object.Object, "metadata", "name")
	return e
}

func (m matcher) matchObjects(before, after []*unstructured.Unstructured) []pair {
	var order []identity
	groups := map[identity]*[2][]entry{}
	for side, objects := range [][]*unstructured.Unstructured{before, after} {
		for _, object := range objects {
			e := m.entryOf(object)
			if groups[e.id] == nil {
				order, groups[e.id] = append(order, e.id), new([2][]entry)
			}
			if !e.generated {
				// Of an object that is given twice, the cluster ends up with the last.
				groups[e.id][side] = nil
			}
			groups[e.id][side] = append(groups[e.id][side], e)
		}
	}
	var pairs []pair
	for _, id := range order {
		matched, left := closest(groups[id][0], groups[id][1], func(_, _ entry) bool { return true })
		pairs = append(pairs, matched...)
		for _, old := range left {
			pairs = append(pairs, pair{before: old})
		}
	}
	return pairs
}

// matchHooks returns the hooks that will run, in that order. A hook that is dropped is neither run nor deleted.
func (m matcher) matchHooks(before, after []Hook) []pair {
	var running []Hook
	for _, hook := range after {
		hook.Events = slices.DeleteFunc(slices.Clone(m.Events), func(event string) bool {
			return !slices.Contains(hook.Events, event)
		})
		if len(hook.Events) > 0 {
			running = append(running, hook)
		}
	}
	slices.SortStableFunc(running, func(a, b Hook) int {
		return cmp.Or(
			cmp.Compare(slices.Index(m.Events, a.Events[0]), slices.Index(m.Events, b.Events[0])),
			cmp.Compare(a.Weight, b.Weight), cmp.Compare(Untag(a.GetName()), Untag(b.GetName())),
		)
	})
	pairs, _ := closest(m.hookEntries(before), m.hookEntries(running), func(old, now entry) bool {
		return old.id.fits(now.id)
	})
	for i := range pairs {
		pairs[i].role = AsHook
	}
	return pairs
}

func (m matcher) hookEntries(hooks []Hook) []entry {
	entries := make([]entry, len(hooks))
	for i, hook := range hooks {
		entries[i] = m.entryOf(hook.Unstructured)
		entries[i].events = hook.Events
	}
	return entries
}

// closest returns a pair for each of news, and the olds that are left over.
// Where several may be the same object, those go together that have the same name, and then that differ least.
func closest(olds, news []entry, maybeSame func(old, now entry) bool) (pairs []pair, left []entry) {
	type candidate struct{ old, now, renamed, fields int }
	var candidates []candidate
	for k, now := range news {
		pairs = append(pairs, pair{after: now})
		for i, old := range olds {
			if !maybeSame(old, now) {
				continue
			}
			c := candidate{old: i, now: k}
			if old.id != now.id {
				c.renamed = 1
			}
			if len(olds)+len(news) > 2 {
				c.fields = len(compareObjects(old.object, now.object))
			}
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(a.renamed-b.renamed, a.fields-b.fields)
	})
	left = slices.Clone(olds)
	for _, c := range candidates {
		if left[c.old].object != nil && pairs[c.now].before.object == nil {
			pairs[c.now].before, left[c.old] = left[c.old], entry{}
		}
	}
	return pairs, slices.DeleteFunc(left, func(e entry) bool { return e.object == nil })
}

func (p pair) change() Change {
	e := p.after
	if e.object == nil {
		e = p.before
	}
	c := Change{
		Action: Changed, APIVersion: e.object.GetAPIVersion(), Kind: e.id.kind.Kind,
		Namespace: Untag(e.id.namespace), Name: Untag(e.id.name), Role: p.role, Events: e.events,
	}
	switch {
	case p.after.object == nil:
		c.Action = Removed
	case p.before.object == nil && p.hidden:
		c.Action, c.Hidden = Added, true
	case p.before.object == nil:
		empty := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": e.object.Object["apiVersion"], "kind": e.object.Object["kind"], "metadata": map[string]any{},
		}}
		c.Action, c.Fields = Added, compareObjects(empty, e.object)
	default:
		if c.Fields = compareObjects(p.before.object, e.object); len(c.Fields) == 0 {
			c.Action = Unchanged
		}
	}
	return c
}
