package cel

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"google.golang.org/protobuf/types/known/structpb"
)

// Map is a compiled expression that gives a JSON object. It is safe for concurrent use.
type Map struct{ program cel.Program }

// MapsOver returns a compiler of expressions on one variable, which is a map.
func MapsOver(variable string) func(source string) (*Map, error) {
	declared := sync.OnceValues(func() (*cel.Env, error) {
		env, err := environment()
		if err != nil {
			return nil, err
		}
		return env.Extend(cel.Variable(variable, cel.MapType(cel.StringType, cel.DynType)))
	})
	return func(source string) (*Map, error) {
		env, err := declared()
		if err != nil {
			return nil, err
		}
		tree, issues := env.Compile(source)
		if issues.Err() != nil {
			return nil, oneLine(issues)
		}
		if kind := tree.OutputType().Kind(); kind != types.MapKind && kind != types.DynKind {
			return nil, notMap(tree.OutputType().String())
		}
		program, err := bounded(env, tree)
		return &Map{program}, err
	}
}

// Eval evaluates the expression. The JSON has its keys in order.
func (m *Map) Eval(ctx context.Context, variables map[string]any) (json.RawMessage, error) {
	value, _, err := m.program.ContextEval(ctx, variables)
	if err != nil {
		return nil, err
	}
	if value.Type() != types.MapType {
		return nil, notMap(value.Type().TypeName())
	}
	native, err := value.ConvertToNative(reflect.TypeFor[*structpb.Struct]())
	object, ok := native.(*structpb.Struct)
	if !ok {
		return nil, fmt.Errorf("its result is no JSON object: %w", err)
	}
	return json.Marshal(object.AsMap())
}

func notMap(kind string) error {
	return fmt.Errorf("the expression gives a %s, but must give a map, such as {'replicas': 2}", kind)
}
