package render

import (
	"maps"
	"reflect"
	"slices"
	_ "unsafe" // For go:linkname.

	"github.com/Masterminds/sprig/v3"
)

// What is in this file runs only in a worker, which does one render at a time.

// engineFunctions is the table that Helm's engine copies its template functions from, at the start of each render.
// Helm 3 has no other way to replace one. Helm 4 has Engine.CustomTemplateFuncs.
//
//go:linkname engineFunctions github.com/Masterminds/sprig/v3.genericMap
var engineFunctions map[string]any

// originals are the template functions as Helm has them.
var originals = sprig.GenericFuncMap()

// setFunctions sets up the template functions for the next render.
func setFunctions(d *draws) {
	// Helm leaves this order to chance. Any order is valid, so deploys get the sorted one too, and match their diffs.
	engineFunctions["keys"], engineFunctions["values"] = sortedKeys, sortedValues
	for name, standIn := range randomFunctions {
		intercept(name, func(args []any, original func([]any) []reflect.Value) []reflect.Value {
			return d.random(name, args, standIn, original)
		})
	}
	for name, position := range dateArguments {
		intercept(name, func(args []any, original func([]any) []reflect.Value) []reflect.Value {
			if !isDate(args[position]) {
				args[position] = d.now()
			}
			return original(args)
		})
	}
	engineFunctions["now"], engineFunctions["ago"], engineFunctions["durationRound"] = d.now, d.ago, d.durationRound
}

// intercept replaces a template function, and keeps its signature, so that templates are checked as Helm checks them.
func intercept(name string, handle func(args []any, original func([]any) []reflect.Value) []reflect.Value) {
	function := reflect.ValueOf(originals[name])
	original := func(args []any) []reflect.Value {
		in := make([]reflect.Value, len(args))
		for i, arg := range args {
			in[i] = reflect.ValueOf(arg)
		}
		return function.Call(in)
	}
	engineFunctions[name] = reflect.MakeFunc(function.Type(), func(in []reflect.Value) []reflect.Value {
		args := make([]any, len(in))
		for i, arg := range in {
			args[i] = arg.Interface()
		}
		return handle(args, original)
	}).Interface()
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
