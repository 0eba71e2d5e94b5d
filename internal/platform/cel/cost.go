package cel

import (
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

const (
	// costLimit is what Kubernetes allows one validation rule.
	costLimit = 1_000_000
	// itemsPerUnit is how many bytes or list items cost 1.
	itemsPerUnit = 10
	maxString    = costLimit * itemsPerUnit
)

// bySize charges a call for the size of what it takes and gives. CEL's own charges need static types, so without this,
// doubling a string would cost 1 however long it had grown.
type bySize struct{}

func (bySize) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	if function == "size" {
		return nil
	}
	items := sizeOf(result)
	for _, arg := range args {
		items += sizeOf(arg)
	}
	return new(1 + items/itemsPerUnit)
}

func sizeOf(value ref.Val) uint64 {
	switch value := value.(type) {
	case types.String:
		return uint64(len(value))
	case traits.Sizer:
		if size, ok := value.Size().(types.Int); ok && size > 0 {
			return uint64(size)
		}
	}
	return 0
}

// boundedStrings rebinds the functions whose result can be the product of their arguments' sizes. A call is charged
// only once it has returned, and one of these could take all memory before that.
func boundedStrings() []cel.EnvOption {
	text := cel.StringType
	return []cel.EnvOption{
		cel.Function(
			"replace",
			cel.MemberOverload(
				"string_replace_string_string", []*cel.Type{text, text, text}, text, cel.FunctionBinding(replace),
			),
			cel.MemberOverload(
				"string_replace_string_string_int",
				[]*cel.Type{text, text, text, cel.IntType},
				text,
				cel.FunctionBinding(replace),
			),
		),
		cel.Function(
			"join",
			cel.MemberOverload("list_join", []*cel.Type{cel.ListType(text)}, text,
				cel.UnaryBinding(func(list ref.Val) ref.Val { return join(list, types.String("")) })),
			cel.MemberOverload(
				"list_join_string", []*cel.Type{cel.ListType(text), text}, text, cel.BinaryBinding(join),
			),
		),
	}
}

func replace(args ...ref.Val) ref.Val {
	text, _ := args[0].Value().(string)
	from, _ := args[1].Value().(string)
	to, _ := args[2].Value().(string)
	times := strings.Count(text, from)
	if limit, ok := args[len(args)-1].(types.Int); ok && limit >= 0 {
		times = min(times, int(limit))
	}
	if times*len(to) > maxString {
		return tooLong()
	}
	return types.String(strings.Replace(text, from, to, times))
}

func join(list, separator ref.Val) ref.Val {
	items, ok := list.(traits.Lister)
	if !ok {
		return types.MaybeNoSuchOverloadErr(list)
	}
	between, _ := separator.Value().(string)
	var parts []string
	length := 0
	for next := items.Iterator(); next.HasNext() == types.True; {
		part, ok := next.Next().(types.String)
		if !ok {
			return types.NewErr("join needs a list of strings")
		}
		if length += len(part) + len(between); length > maxString {
			return tooLong()
		}
		parts = append(parts, string(part))
	}
	return types.String(strings.Join(parts, between))
}

func tooLong() ref.Val { return types.NewErr("the string would exceed the cost limit") }
