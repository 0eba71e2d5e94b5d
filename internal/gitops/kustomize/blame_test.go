package kustomize

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestAFailureIsBlamedOnItsLine(t *testing.T) {
	const (
		all       = "resources: [a.yaml, b.yaml, c.yaml]\n"
		component = "kind: Component\n"
		removeX   = "{path: remove-x.yaml, target: {kind: HelmRelease}}"
	)
	for name, c := range map[string]struct{ top, component, want string }{
		"defined twice": {
			top:  "resources: [a.yaml, again.yaml]",
			want: "top/again.yaml:1: HelmRelease a is already defined at top/a.yaml:1",
		},
		"included twice": {
			top:  "resources: [../base, ../base/d.yaml]",
			want: "base/d.yaml:1: HelmRelease d is included twice",
		},
		"twice once in one namespace": {
			top:  "resources: [a.yaml, elsewhere.yaml]\nnamespace: shop",
			want: "top/elsewhere.yaml:1: HelmRelease shop/a is already defined at top/a.yaml:1",
		},
		"twice by a component": {
			top: all + "components: [../component]", component: component + "resources: [../top/again.yaml]",
			want: "top/again.yaml:1: HelmRelease a is already defined at top/a.yaml:1",
		},
		"generated twice": {
			top:  "configMapGenerator:\n- name: a\n- name: a",
			want: "top/kustomization.yaml:3: ConfigMap a is already defined at top/kustomization.yaml:2",
		},
		"a patch of nothing": {
			top:  all + "patches: [{path: again.yaml}, {path: ../base/d.yaml}, {path: b.yaml}]",
			want: "base/d.yaml:1: this patch is for HelmRelease d, which is not among the resources",
		},
		"a patch that one target refuses": {
			top:  all + "patches: [{path: again.yaml}, " + removeX + "]",
			want: "top/remove-x.yaml:1: this patch can't be applied to HelmRelease b: ",
		},
		"a component's patch": {
			top:       all + "components: [../component]",
			component: component + "patches: [" + strings.Replace(removeX, "remove", "../top/remove", 1) + "]",
			want:      "top/remove-x.yaml:1: this patch can't be applied to HelmRelease b: ",
		},
		"a malformed target": {
			top:  all + "patches: [{path: again.yaml, target: {name: '('}}]",
			want: "top/again.yaml:1: this patch can't be applied: ",
		},
		"anything else": {
			top:  all + "replicas: [{name: none, count: 1}]",
			want: "top/kustomization.yaml:1: kustomize can't build this: resource with name none",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := ours(t, filesOf(map[string]string{
				"top/kustomization.yaml":       c.top,
				"top/a.yaml":                   release("a", "{x: 1}"),
				"top/b.yaml":                   release("b", "{}"),
				"top/c.yaml":                   release("c", "{x: 1}"),
				"top/again.yaml":               release("a", "{z: 1}"),
				"top/elsewhere.yaml":           release("a\n  namespace: other", "{}"),
				"top/remove-x.yaml":            "- {op: remove, path: /spec/values/x}",
				"base/kustomization.yaml":      "resources: [d.yaml]",
				"base/d.yaml":                  release("d", "{}"),
				"component/kustomization.yaml": c.component,
			}), "top")
			if len(problems) != 1 || !strings.HasPrefix(problems[0].String(), c.want) {
				t.Errorf("got  %v\nwant %s", problems, c.want)
			}
		})
	}
}

func TestAnyNameOfAFileOrFolderBuilds(t *testing.T) {
	objects, problems := ours(t, filesOf(map[string]string{
		"my apps/kustomization.yaml": "resources: [../bücher@v1.2]",
		"bücher@v1.2/kustomization.yaml": "resources: [web (1).yaml]\n" +
			"configMapGenerator: [{name: a, files: [a=c++ values.yaml]}]",
		"bücher@v1.2/web (1).yaml":    release("web", "{}"),
		"bücher@v1.2/c++ values.yaml": "a: b\n",
	}), "my apps")
	if len(objects) != 2 || len(problems) > 0 {
		t.Errorf("got %v and the problems %v", objects, problems)
	}
}

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}
