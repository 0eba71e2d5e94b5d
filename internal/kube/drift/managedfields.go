package drift

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// claim is a manager's hold on a field, from managedFields. Its members are the manager's holds on the field's parts:
// f:KEY for a map's entry, k:{KEYS} for a list's item, v:VALUE for a set's, and a dot for the field itself.
// So claims also tell how the server merges a field, which would otherwise take its whole OpenAPI document to learn.
type claim struct {
	manager string
	members map[string]any
}

// claims are all the holds on one field.
type claims []claim

func claimsOn(live *unstructured.Unstructured) claims {
	var found claims
	entries, _ := path{{name: "metadata"}, {name: "managedFields"}}.in(live.Object).([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		manager, _ := fields["manager"].(string)
		if members, ok := fields["fieldsV1"].(map[string]any); ok {
			found = append(found, claim{manager, members})
		}
	}
	return found
}

// deploys says whether a manager is one that writes Helm releases.
func deploys(manager string) bool {
	return manager == names.FieldManager || manager == names.HelmFieldManager || manager == "helm-controller"
}

func (cs claims) ours() bool {
	return slices.ContainsFunc(cs, func(c claim) bool { return deploys(c.manager) })
}

func (cs claims) foreign() bool {
	return slices.ContainsFunc(cs, func(c claim) bool { return !deploys(c.manager) })
}

// whole says whether the field is claimed, and only ever as one piece.
func (cs claims) whole() bool {
	return len(cs) > 0 && !slices.ContainsFunc(cs, func(c claim) bool { return len(c.members) > 0 })
}

func (cs claims) entry(key string) claims {
	var found claims
	for _, c := range cs {
		if members, ok := c.members["f:"+key].(map[string]any); ok {
			found = append(found, claim{c.manager, members})
		}
	}
	return found
}

func (cs claims) item(value any) claims {
	var found claims
	for _, c := range cs {
		for member, below := range c.members {
			if members, ok := below.(map[string]any); ok && selects(member, value) {
				found = append(found, claim{c.manager, members})
			}
		}
	}
	return found
}

// selects says whether a member of a claim on a list stands for the item.
func selects(member string, item any) bool {
	kind, text, _ := strings.Cut(member, ":")
	var selector any
	if kjson.Unmarshal([]byte(text), &selector) != nil {
		return false
	}
	return kind == "v" && reflect.DeepEqual(selector, item) || kind == "k" && covers(item, selector)
}

// listKeys returns the fields that tell a list's items apart, and whether it is merged item by item.
// A set is, and has no keys.
func (cs claims) listKeys() (keys []string, merged bool) {
	for _, c := range cs {
		for member := range c.members {
			var selector map[string]any
			if text, ok := strings.CutPrefix(member, "k:"); ok && kjson.Unmarshal([]byte(text), &selector) == nil {
				keys = slices.AppendSeq(keys, maps.Keys(selector))
			}
			merged = merged || member != "."
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), merged
}

// at returns the claims on a field of live, or on the one piece that the field is part of.
func (cs claims) at(p path, live any) claims {
	for _, s := range p {
		if cs.whole() && !empty(live) {
			break
		}
		if live = s.in(live); s.item {
			cs = cs.item(live)
		} else {
			cs = cs.entry(s.name)
		}
	}
	return cs
}

// editors returns who wrote a field that differs from the manifest. A deployer is named only if nobody else is,
// and not for a list whose items it holds: their order is nobody's.
func (cs claims) editors() []string {
	managers := []string{}
	for _, c := range cs {
		if !deploys(c.manager) || !cs.foreign() && cs.whole() {
			managers = append(managers, c.manager)
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}
