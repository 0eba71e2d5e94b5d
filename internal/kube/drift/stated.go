package drift

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// stated returns what a manifest's object says about the live one, spelt as the server would where that is known here.
// So an object that has not drifted rarely needs a dry run, or the right to one.
func stated(object, live *unstructured.Unstructured) map[string]any {
	want := compared(object.DeepCopy())
	if object.GroupVersionKind().GroupKind().String() == "Secret" {
		foldStringData(want)
	}
	respelt, _ := respell(want, throughType(object, want), live.Object).(map[string]any)
	return respelt
}

// compared returns the parts of an object that can drift. It shares them with the object.
func compared(object *unstructured.Unstructured) map[string]any {
	parts := maps.Clone(object.Object)
	metadata, _ := parts["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	maps.DeleteFunc(metadata, func(key string, _ any) bool {
		return !slices.Contains([]string{"labels", "annotations", "finalizers", "ownerReferences"}, key)
	})
	parts["metadata"] = metadata
	delete(parts, "status")
	return parts
}

func foldStringData(secret map[string]any) {
	texts, _ := secret["stringData"].(map[string]any)
	data, _ := secret["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range texts {
		text, _ := value.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	if delete(secret, "stringData"); len(data) > 0 {
		secret["data"] = data
	}
}

// throughType returns content as the Go type of its kind writes it. For other kinds, it returns content.
func throughType(of *unstructured.Unstructured, content map[string]any) map[string]any {
	typed, err := scheme.Scheme.New(of.GroupVersionKind())
	if err != nil {
		return content
	}
	data, err := json.Marshal(content)
	if err != nil || kjson.Unmarshal(data, typed) != nil {
		return content
	}
	written, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return content
	}
	return written
}

// respell gives want the scalars of typed, and drops its nulls and the empty values that the server does not store.
func respell(want, typed, live any) any {
	switch want := want.(type) {
	case map[string]any:
		for key, value := range want {
			s := step{name: key}
			if value == nil || empty(value) && s.in(typed) == nil && s.in(live) == nil {
				delete(want, key)
			} else {
				want[key] = respell(value, s.in(typed), s.in(live))
			}
		}
		return want
	case []any:
		all, named := namesOf(want)
		liveItems, _ := live.([]any)
		for i, item := range want {
			s := step{item: true, index: i}
			partner := s.in(live)
			if named {
				partner = step{item: true, name: all[i]}.in(live)
			} else if len(liveItems) != len(want) {
				// With no way to tell which item is which, an empty value stays if any has the field.
				partner = merged(liveItems)
			}
			want[i] = respell(item, s.in(typed), partner)
		}
		return want
	}
	if typed != nil && scalar(typed) {
		return typed
	}
	return want
}

// merged returns a map with the entries of all the items.
func merged(items []any) map[string]any {
	all := map[string]any{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		maps.Copy(all, fields)
	}
	return all
}

// injectors are the annotations that ask a controller to write an object's CA bundles.
var injectors = []string{
	"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret", "cert-manager.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

// delegated returns the fields of a manifest's object that it leaves for the cluster to fill in.
func delegated(object *unstructured.Unstructured) []pointer {
	at := func(p pointer) any { return p.resolve(object.Object, nil).in(object.Object) }
	var bundles, blanks []pointer
	switch object.GroupVersionKind().GroupKind().String() {
	case "ClusterRole.rbac.authorization.k8s.io":
		if at(pointer{"aggregationRule"}) != nil {
			return []pointer{{"rules"}}
		}
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io",
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		webhooks, _ := at(pointer{"webhooks"}).([]any)
		for i := range webhooks {
			bundles = append(bundles, pointer{"webhooks", strconv.Itoa(i), "clientConfig", "caBundle"})
		}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		bundles = []pointer{{"spec", "conversion", "webhook", "clientConfig", "caBundle"}}
	case "APIService.apiregistration.k8s.io":
		bundles = []pointer{{"spec", "caBundle"}}
	case "PersistentVolumeClaim":
		blanks = []pointer{{"spec", "volumeName"}}
	case "PersistentVolume":
		blanks = []pointer{{"spec", "claimRef"}}
	case "Service":
		blanks = []pointer{{"spec", "clusterIP"}}
	case "Pod":
		blanks = []pointer{{"spec", "nodeName"}}
	}
	injected := slices.ContainsFunc(injectors, metadataOf(object, "annotations").Has)
	bundles = slices.DeleteFunc(bundles, func(p pointer) bool {
		text, _ := at(p).(string)
		bundle, _ := base64.StdEncoding.DecodeString(text)
		// A lone newline is the usual stand-in for a bundle that is to come.
		return !injected && len(bytes.TrimSpace(bundle)) > 0
	})
	return append(bundles, slices.DeleteFunc(blanks, func(p pointer) bool { return !empty(at(p)) })...)
}
