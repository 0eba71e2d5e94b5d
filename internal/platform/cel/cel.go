// Package cel evaluates users' CEL expressions, at a bounded cost.
package cel

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
)

// environment has the language options and libraries of Flux's expressions.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	env, err := cel.NewEnv(
		cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		ext.Strings(), ext.Sets(), ext.Encoders(),
	)
	if err != nil {
		return nil, err
	}
	return env.Extend(boundedStrings()...)
})

// Bool is a compiled condition. It is safe for concurrent use.
type Bool struct{ program cel.Program }

// Compile compiles a condition on the named variables, and refuses any other name. With no variables, only the syntax
// is checked and names are looked up by Eval: a health check's variables are whatever fields its object has.
func Compile(source string, variables ...string) (*Bool, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, oneLine(issues)
	}
	if len(variables) > 0 {
		var declarations []cel.EnvOption
		for _, name := range variables {
			declarations = append(declarations, cel.Variable(name, cel.DynType))
		}
		if env, err = env.Extend(declarations...); err != nil {
			return nil, err
		}
		if tree, issues = env.Check(tree); issues.Err() != nil {
			return nil, oneLine(issues)
		}
		if kind := tree.OutputType().Kind(); kind != types.BoolKind && kind != types.DynKind {
			return nil, notBool(tree.OutputType().String())
		}
	}
	program, err := bounded(env, tree)
	if err != nil {
		return nil, err
	}
	return &Bool{program: program}, nil
}

func bounded(env *cel.Env, tree *cel.Ast) (cel.Program, error) {
	return env.Program(tree, cel.CostLimit(costLimit), cel.CostTracking(bySize{}), cel.InterruptCheckFrequency(100))
}

// Eval evaluates the condition. A missing field is an error.
func (b *Bool) Eval(ctx context.Context, variables map[string]any) (bool, error) {
	value, _, err := b.program.ContextEval(ctx, variables)
	if err != nil {
		return false, err
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, notBool(value.Type().TypeName())
	}
	return bool(result), nil
}

func notBool(kind string) error {
	return fmt.Errorf("the expression gives a %s, but must give true or false", kind)
}

func oneLine(issues *cel.Issues) error {
	first := issues.Errors()[0]
	return fmt.Errorf("at %d:%d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)
}
