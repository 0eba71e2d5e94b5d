package worker

import (
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// The parent writes a job to the worker's standard input. The worker writes reports to its standard output: any number
// of questions, each of which the parent answers, and then the result.

type job[Request any] struct {
	Limits  Limits
	Request Request
}

type report struct {
	Question cbor.RawMessage `cbor:",omitempty"`
	Result   cbor.RawMessage `cbor:",omitempty"`
}

// poolVariable names the pool that a process is a worker of.
const poolVariable = "HELMRUN_WORKER"

// A worker's exit codes.
const (
	// exitFatal is the Go runtime's, when a stack overflows or the system refuses an allocation.
	exitFatal    = 2
	exitMemory   = 10
	exitCPU      = 11
	exitProtocol = 12
)

// decoding keeps values as they were sent. That is why messages are CBOR: JSON would turn the integer 1 and
// the float 1 into the same thing, and would alter text that is not UTF-8.
var decoding, _ = cbor.DecOptions{ // The options are constant and valid.
	DefaultMapType:   reflect.TypeFor[map[string]any](),
	IntDec:           cbor.IntDecConvertSignedOrFail,
	UTF8:             cbor.UTF8DecodeInvalid,
	MaxNestedLevels:  math.MaxUint16,
	MaxArrayElements: math.MaxInt32,
	MaxMapPairs:      math.MaxInt32,
}.DecMode()
