package webhooktest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Model does with an event what Tekton Triggers does, as far as the manifests use it, and is as lax: it takes an empty
// secret at face value. What it does not know fails the test. test/triggers sends the same events to the real thing.
type Model struct {
	// Account is the ServiceAccount as which the listener creates runs.
	Account string

	t         testing.TB
	secrets   map[string]map[string]string
	triggers  []spec
	bindings  map[string]spec
	templates map[string]spec
	env       *cel.Env
	programs  map[string]cel.Program
}

// spec is that of a Trigger, a TriggerBinding or a TriggerTemplate.
type spec struct {
	Interceptors []struct {
		Ref    struct{ Name string }
		Params []struct {
			Name  string
			Value json.RawMessage
		}
	}
	Bindings []struct{ Ref string }
	Template struct{ Ref string }
	Params   []struct {
		Name, Value string
		Default     *string
	}
	ResourceTemplates []json.RawMessage
}

type interceptorParams struct {
	EventTypes []string
	SecretRef  *struct{ SecretName, SecretKey string }
	Filter     string
	Overlays   []struct{ Key, Expression string }
}

func convert[T any](t testing.TB, from any) (to T) {
	t.Helper()
	data, err := json.Marshal(from)
	must(t, err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&to))
	return to
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// OfKind returns those of the objects that have a kind.
func OfKind(objects []*unstructured.Unstructured, kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool {
		return o.GetKind() != kind
	})
}

// listenerSpec is that of an EventListener. It has no namespaceSelector, so only the Triggers beside it count.
type listenerSpec struct {
	ServiceAccountName string
	LabelSelector      struct{ MatchLabels map[string]string }
}

// NewModel returns the model of a listener, given its Objects and the data of the Secrets beside it.
func NewModel(t testing.TB, objects []*unstructured.Unstructured, secrets map[string]map[string]string) *Model {
	t.Helper()
	listener := convert[listenerSpec](t, OfKind(objects, "EventListener")[0].Object["spec"])
	m := &Model{
		Account: listener.ServiceAccountName, t: t, secrets: secrets,
		bindings: map[string]spec{}, templates: map[string]spec{}, programs: map[string]cel.Program{},
	}
	for _, object := range objects {
		switch object.GetKind() {
		case "Trigger":
			if labels.SelectorFromSet(listener.LabelSelector.MatchLabels).Matches(labels.Set(object.GetLabels())) {
				m.triggers = append(m.triggers, convert[spec](t, object.Object["spec"]))
			}
		case "TriggerBinding":
			m.bindings[object.GetName()] = convert[spec](t, object.Object["spec"])
		case "TriggerTemplate":
			m.templates[object.GetName()] = convert[spec](t, object.Object["spec"])
		}
	}
	m.env = m.newEnv()
	return m
}

// newEnv returns CEL with those variables and functions of Triggers that the manifests use.
func (m *Model) newEnv() *cel.Env {
	object, text := cel.MapType(cel.StringType, cel.DynType), cel.StringType
	canonical := cel.BinaryBinding(func(header, name ref.Val) ref.Val {
		native, err := header.ConvertToNative(reflect.TypeFor[http.Header]())
		must(m.t, err)
		return types.String(native.(http.Header).Get(name.Value().(string)))
	})
	compare := cel.FunctionBinding(func(args ...ref.Val) ref.Val {
		secret, found := m.secrets[args[2].Value().(string)][args[1].Value().(string)]
		if !found {
			return types.NewErr("no such secret")
		}
		return types.Bool(secret == args[0].Value())
	})
	env, err := cel.NewEnv(ext.Strings(),
		cel.Variable("body", object), cel.Variable("header", object), cel.Variable("extensions", object),
		cel.Function("canonical", cel.MemberOverload("canonical", []*cel.Type{object, text}, text, canonical)),
		cel.Function("compareSecret",
			cel.MemberOverload("compareSecret", []*cel.Type{text, text, text}, cel.BoolType, compare)))
	must(m.t, err)
	return env
}

// Receive returns the runs that an event starts.
func (m *Model) Receive(event Event) (runs []*unstructured.Unstructured) {
	var body map[string]any
	if json.Unmarshal(event.Body, &body) != nil {
		return nil
	}
	for _, trigger := range m.triggers {
		scope := map[string]any{"body": body, "header": event.Header, "extensions": map[string]any{}}
		if m.intercept(trigger, event, scope) {
			runs = append(runs, m.render(trigger, scope)...)
		}
	}
	return runs
}

func (m *Model) intercept(trigger spec, event Event, scope map[string]any) bool {
	for _, interceptor := range trigger.Interceptors {
		given := map[string]json.RawMessage{}
		for _, param := range interceptor.Params {
			given[param.Name] = param.Value
		}
		params, passed := convert[interceptorParams](m.t, given), false
		switch name := interceptor.Ref.Name; name {
		case "github", "gitlab":
			passed = m.forge(name, params, event)
		case "cel":
			passed = m.cel(params, scope)
		default:
			m.t.Fatalf("the model has no interceptor %q", name)
		}
		if !passed {
			return false
		}
	}
	return true
}

func (m *Model) forge(name string, params interceptorParams, event Event) bool {
	if params.EventTypes != nil && !slices.Contains(params.EventTypes, event.Header.Get("X-"+name+"-Event")) {
		return false
	}
	if params.SecretRef == nil {
		return true
	}
	secret, found := m.secrets[params.SecretRef.SecretName][params.SecretRef.SecretKey]
	if name == "gitlab" {
		return secret != "" && event.Header.Get("X-Gitlab-Token") == secret
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(event.Body)
	return found && event.Header.Get("X-Hub-Signature-256") == fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func (m *Model) cel(params interceptorParams, scope map[string]any) bool {
	if params.Filter != "" {
		if result, _ := m.evaluate(params.Filter, scope); result != types.True {
			return false
		}
	}
	extensions := maps.Clone(scope["extensions"].(map[string]any))
	for _, overlay := range params.Overlays {
		result, err := m.evaluate(overlay.Expression, scope)
		if err != nil {
			return false
		}
		extensions[overlay.Key] = result.Value()
	}
	scope["extensions"] = extensions
	return true
}

func (m *Model) evaluate(expression string, scope map[string]any) (ref.Val, error) {
	if m.programs[expression] == nil {
		checked, issues := m.env.Compile(expression)
		must(m.t, issues.Err())
		program, err := m.env.Program(checked)
		must(m.t, err)
		m.programs[expression] = program
	}
	result, _, err := m.programs[expression].Eval(scope)
	return result, err
}

var reference = regexp.MustCompile(`\$\(([\w.]+)\)`)

func (m *Model) render(trigger spec, scope map[string]any) (runs []*unstructured.Unstructured) {
	template, values := m.templates[trigger.Template.Ref], map[string]string{}
	for _, param := range template.Params {
		if param.Default != nil {
			values["tt.params."+param.Name] = *param.Default
		}
	}
	for _, binding := range trigger.Bindings {
		for _, param := range m.bindings[binding.Ref].Params {
			values["tt.params."+param.Name] = m.expand(param.Value, func(path string) (any, bool) {
				value, found, _ := unstructured.NestedFieldNoCopy(scope, strings.Split(path, ".")...)
				return value, found
			})
		}
	}
	for _, resource := range template.ResourceTemplates {
		run := &unstructured.Unstructured{}
		must(m.t, run.UnmarshalJSON([]byte(m.expand(string(resource), func(name string) (any, bool) {
			value, found := values[name]
			return value, found
		}))))
		runs = append(runs, run)
	}
	return runs
}

// expand is stricter than Triggers, which pastes in anything: a filter must have let through only plain text.
func (m *Model) expand(text string, lookup func(string) (any, bool)) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		value, found := lookup(reference.FindStringSubmatch(match)[1])
		plain, isText := value.(string)
		if !found || !isText || strings.ContainsAny(plain, "\"\\\n`$") {
			m.t.Errorf("%s is %#v, which is not plain text", match, value)
			return ""
		}
		return plain
	})
}
