package failure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

var checkURL = Hintf("check %s", SourceURL)

func TestEachAudienceReadsItsOwnNames(t *testing.T) {
	for _, test := range []struct {
		err               error
		helmRelease, task string
	}{
		{io.EOF, "EOF", "EOF"},
		{Errorf("%s is empty", SourceURL), "spec.url is empty", "the parameter repo is empty"},
		{Errorf("%s is empty", Field("spec.prefix")), "spec.prefix is empty", "spec.prefix is empty"},
		{
			Of(New(SourceNotReady, "chart %q: %w", "web", Errorf("%w: %s", io.EOF, checkURL)), StateError),
			`chart "web": EOF: check spec.url`, `chart "web": EOF: check the parameter repo`,
		},
		// What a user has written is never taken for a field.
		{Errorf("there is no tag %s", "spec.url"), "there is no tag spec.url", "there is no tag spec.url"},
	} {
		if got := test.err.Error(); got != test.helmRelease || HelmReleaseUser.Word(test.err) != got {
			t.Errorf("got %q, want %q", got, test.helmRelease)
		}
		if got := TaskUser.Word(test.err); got != test.task {
			t.Errorf("got %q, want %q", got, test.task)
		}
	}
}

func TestDetailsSurviveWrappingAndJSON(t *testing.T) {
	inner := Stall(Unsupported, "%s: %w", Object("GitRepository shop/web"), Errorf("%w: %s", io.EOF, checkURL))
	outer := Of(fmt.Errorf("fetching: %w", inner), StateError)
	if !errors.Is(outer, io.EOF) {
		t.Error("the cause is lost")
	}
	data, err := json.Marshal(outer)
	var got Error
	if err := errors.Join(err, json.Unmarshal(data, &got)); err != nil {
		t.Fatal(err)
	}
	want := Error{
		Reason: Unsupported, Stalled: true, Message: "fetching: GitRepository shop/web: EOF: check spec.url",
		Details: Details{Object: "GitRepository shop/web", Field: SourceURL, Hint: checkURL},
	}
	if got != want || DetailsOf(&got) != want.Details {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestAnErrorWithNoReasonLeavesTheFallback(t *testing.T) {
	if got := Of(Errorf("%s is empty", KubeConfig), StateError); got.Reason != StateError || got.Field != KubeConfig {
		t.Errorf("got %#v", *got)
	}
}

func TestScrubKeepsOnlyDetailsAndHarmlessCauses(t *testing.T) {
	hide := func(text string) string { return strings.ReplaceAll(text, "hush", "***") }
	telling := Errorf("hush: %w, %w: %s", io.EOF, context.Canceled, checkURL)
	err := Scrub(telling, hide, context.Canceled, io.ErrNoProgress)
	if got := TaskUser.Word(err); got != "***: EOF, context canceled: check the parameter repo" {
		t.Errorf("a Task's user reads %q", got)
	}
	if got := err.Error(); got != "***: EOF, context canceled: check spec.url" {
		t.Errorf("a HelmRelease's user reads %q", got)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrNoProgress) || !errors.Is(err, context.Canceled) {
		t.Errorf("its cause is %v", errors.Unwrap(err))
	}
	if DetailsOf(err).Hint != checkURL {
		t.Errorf("its details are %#v", DetailsOf(err))
	}
}
