package worker

import (
	"os"

	"github.com/fxamacker/cbor/v2"
)

// A Handler does one job in a worker. It may put questions to the parent, one at a time.
type Handler[Request, Result, Question, Answer any] func(request Request, ask func(Question) Answer) Result

// Serve returns at once unless this process was started as a worker of the named pool. In a worker it never returns.
// Call it from an init function: then every binary that can start the pool's workers can also be one, tests included.
func Serve[Request, Result, Question, Answer any](pool string, handle Handler[Request, Result, Question, Answer]) {
	if os.Getenv(poolVariable) != pool {
		return
	}
	messages := make(chan cbor.RawMessage)
	go serveJobs(messages, handle)

	// The pipe closes when the parent ends, however it does. Reading goes on during a job, so the job ends too.
	decoder := decoding.NewDecoder(os.Stdin)
	for {
		var message cbor.RawMessage
		if decoder.Decode(&message) != nil {
			os.Exit(0)
		}
		messages <- message
	}
}

func serveJobs[Request, Result, Question, Answer any](
	messages <-chan cbor.RawMessage, handle Handler[Request, Result, Question, Answer],
) {
	defer func() {
		// Left alone, a panic would exit with the same code as a stack overflow.
		if recover() != nil {
			os.Exit(exitProtocol)
		}
	}()
	reports := cbor.NewEncoder(os.Stdout)
	ask := func(question Question) Answer {
		exitOnError(reports.Encode(report{Question: encode(question)}))
		return decode[Answer](<-messages)
	}
	for message := range messages {
		next := decode[job[cbor.RawMessage]](message)
		stop := limitSelf(next.Limits)
		result := encode(handle(decode[Request](next.Request), ask))
		stop()
		exitOnError(reports.Encode(report{Result: result}))
	}
}

func encode(value any) cbor.RawMessage {
	message, err := cbor.Marshal(value)
	exitOnError(err)
	return message
}

func decode[T any](message cbor.RawMessage) (value T) {
	exitOnError(decoding.Unmarshal(message, &value))
	return value
}

func exitOnError(err error) {
	if err != nil {
		os.Exit(exitProtocol)
	}
}
