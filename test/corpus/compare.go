package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// object is one of a release's objects or hooks, without helmrun's origin labels.
type object struct {
	*unstructured.Unstructured
	hook bool
}

func newObject(u *unstructured.Unstructured, hook bool) object {
	if metadata, ok := u.Object["metadata"].(map[string]any); ok {
		labels, isMap := metadata["labels"].(map[string]any)
		delete(labels, names.OriginNamespaceLabel)
		delete(labels, names.OriginNameLabel)
		// With those gone, nothing tells whether the chart had left the labels out, null or empty.
		if isMap && len(labels) == 0 || metadata["labels"] == nil {
			delete(metadata, "labels")
		}
	}
	return object{Unstructured: u, hook: hook}
}

func parse(text string, hook bool) ([]object, error) {
	parsed, err := manifest.Objects(text)
	var objects []object
	for _, u := range parsed {
		objects = append(objects, newObject(u, hook))
	}
	return objects, err
}

func (o object) class() string {
	if o.hook {
		return "hook " + o.GetKind()
	}
	return o.GetKind()
}

func (o object) String() string {
	if namespace := o.GetNamespace(); namespace != "" && namespace != targetNamespace {
		return o.class() + " " + namespace + "/" + o.GetName()
	}
	return o.class() + " " + o.GetName()
}

type change string

const (
	altered change = "has another value"
	retyped change = "has another type"
	missing change = "is missing"
	extra   change = "is extra"
)

// difference says where, and never what: the value may be a Secret's.
type difference struct {
	object, path string
	change       change
}

func (d difference) place() string { return strings.TrimSpace(d.object + " " + d.path) }

func (d difference) String() string { return d.place() + " " + string(d.change) }

// compare returns how got departs from want. Objects are called by their names in want.
func compare(want, got []object) []difference {
	rest := slices.Clone(got)
	partners := make([]*object, len(want))
	// Names may be random, so what has no namesake is paired with the next of its kind.
	for _, key := range []func(object) string{object.String, object.class} {
		for i, w := range want {
			j := slices.IndexFunc(rest, func(g object) bool { return key(g) == key(w) })
			if j >= 0 && partners[i] == nil {
				partners[i] = new(rest[j])
				rest = slices.Delete(rest, j, j+1)
			}
		}
	}
	var found []difference
	for i, w := range want {
		if partners[i] == nil {
			found = append(found, difference{object: w.String(), change: missing})
			continue
		}
		walk("", w.Object, partners[i].Object, func(path string, c change) {
			found = append(found, difference{object: w.String(), path: path, change: c})
		})
	}
	for _, g := range rest {
		found = append(found, difference{object: g.String(), change: extra})
	}
	return found
}

// absent stands for the value of a key or index that is not there, which is not the same as null.
type absent struct{}

func walk(path string, want, got any, report func(string, change)) {
	switch {
	case got == absent{}:
		report(path, missing)
		return
	case want == absent{}:
		report(path, extra)
		return
	case reflect.TypeOf(want) != reflect.TypeOf(got):
		report(path, retyped)
		return
	}
	switch want := want.(type) {
	case map[string]any:
		got := got.(map[string]any)
		both := maps.Clone(want)
		maps.Copy(both, got)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			walk(path+"."+key, entry(want, key), entry(got, key), report)
		}
	case []any:
		got := got.([]any)
		for i := range max(len(want), len(got)) {
			walk(fmt.Sprintf("%s[%d]", path, i), item(want, i), item(got, i), report)
		}
	case string:
		walkText(path, want, got.(string), report)
	default:
		if want != got {
			report(path, altered)
		}
	}
}

// walkText goes line by line where it can, so that one random line does not excuse a whole file.
func walkText(path, want, got string, report func(string, change)) {
	if want == got {
		return
	}
	wantLines, gotLines := strings.Split(want, "\n"), strings.Split(got, "\n")
	if len(wantLines) == 1 || len(wantLines) != len(gotLines) {
		report(path, altered)
		return
	}
	for i := range wantLines {
		if wantLines[i] != gotLines[i] {
			report(fmt.Sprintf("%s line %d", path, i+1), altered)
		}
	}
}

func entry(values map[string]any, key string) any {
	if value, ok := values[key]; ok {
		return value
	}
	return absent{}
}

func item(values []any, i int) any {
	if i < len(values) {
		return values[i]
	}
	return absent{}
}

// excuse splits differences by whether two of the CLI's own renders have another value at the same place.
func excuse(differences, betweenRenders []difference) (unexplained, varying []difference) {
	for _, d := range differences {
		if d.change == altered && slices.Contains(betweenRenders, d) {
			varying = append(varying, d)
		} else {
			unexplained = append(unexplained, d)
		}
	}
	return unexplained, varying
}
