package webhooktest

import (
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

//go:embed payloads
var payloads embed.FS

// Event is a request to a listener.
type Event struct {
	Name     string
	Listener Listener
	Header   http.Header
	Body     []byte
	// Want holds those parameters of the one run that it must start which are not empty. It is nil if none may start.
	Want map[string]string
}

// badValues are wrong in any field. Triggers pastes an object or a list into a run's JSON as it is.
var badValues = []any{
	nil, 7, "", edits{"x": `", "serviceAccountName": "helmrun-runner`}, []string{"a"},
	`a"b`, "$(context.taskRun.name)", "`id`", "a b", "a\nb", strings.Repeat("a", 1000),
}

// Events returns the genuine, forged and malformed events, for listeners whose secrets are Token's.
func Events(t testing.TB) []Event {
	t.Helper()
	var events []Event
	for _, s := range samples() {
		body, secret := s.body(t), Token(s.sender.Key)
		signed := func(name string, body []byte, want params) {
			events = append(events, s.event(name, s.sender.Header(secret, body), body, want))
		}
		signed("genuine", body, s.want)
		events = append(events, s.forgeries(body)...)
		for _, v := range s.variants {
			edited, sender := Edit(t, body, v.edits), s.sender
			if v.event != "" {
				sender.Event = v.event
			}
			events = append(events, s.event(v.name, sender.Header(secret, edited), edited, v.want))
		}
		for _, field := range s.reads {
			signed("no "+field, patch(t, body, edits{"op": "remove", "path": field}), nil)
			for _, value := range badValues {
				signed(fmt.Sprintf("%s is %.30q", field, fmt.Sprint(value)), Edit(t, body, edits{field: value}), nil)
			}
		}
		for _, text := range []string{"", "{}", "[]", "null", "not JSON", string(body[:len(body)/2])} {
			signed(fmt.Sprintf("the body is %.10q", text), []byte(text), nil)
		}
	}
	return events
}

// Guesses returns events that are sound but for their secret, which is missing or blank. None may start a run,
// even where the listener's own secret is the same.
func Guesses(t testing.TB) []Event {
	t.Helper()
	var events []Event
	for _, s := range samples() {
		events = append(events, s.guesses(s.body(t))...)
	}
	return events
}

func (s sample) guesses(body []byte) []Event {
	events := []Event{
		s.event("unsigned", s.sender.anonymous(), body, nil),
		s.event("an empty secret", s.sender.Header("", body), body, nil),
	}
	// No header can hold a line break, but a signature can be made with one.
	if s.sender.Key == "github" {
		events = append(events, s.event("a line break for a secret", s.sender.Header("\n", body), body, nil))
	}
	return events
}

func (s sample) forgeries(body []byte) []Event {
	secret, other := Token(s.sender.Key), Token("billing")
	events := append(s.guesses(body),
		s.event("another's secret", s.sender.Header(other, body), body, nil),
		s.event("the secret's start", s.sender.Header(secret[:len(secret)-1], body), body, nil),
	)
	if s.sender.Key == "github" {
		events = append(events, s.event("another body's signature", s.sender.Header(secret, []byte("{}")), body, nil))
	}
	return events
}

func (s sample) event(name string, header http.Header, body []byte, want params) Event {
	return Event{
		Name:     s.listener.Namespace + ", " + s.payload + ": " + name,
		Listener: s.listener,
		Header:   header,
		Body:     body,
		Want:     want,
	}
}

func (s sample) body(t testing.TB) []byte { return Payload(t, s.payload) }

// Payload returns a sample's body, by the name of its file in payloads/.
func Payload(t testing.TB, name string) []byte {
	t.Helper()
	body, err := payloads.ReadFile("payloads/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// Edit returns body with a value set at each JSON pointer.
func Edit(t testing.TB, body []byte, values map[string]any) []byte {
	t.Helper()
	for pointer, value := range values {
		body = patch(t, body, edits{"op": "add", "path": pointer, "value": value})
	}
	return body
}

func patch(t testing.TB, body []byte, operation edits) []byte {
	t.Helper()
	var decoded jsonpatch.Patch
	text, err := json.Marshal([]edits{operation})
	if err == nil {
		decoded, err = jsonpatch.DecodePatch(text)
	}
	if err == nil {
		body, err = decoded.Apply(body)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return body
}
