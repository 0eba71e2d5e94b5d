package transport

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// net/http has a copy of the type of this error, which only errors.As converts.
func TestAResetHTTP2StreamIsACutOff(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err = io.ReadAll(response.Body); response.ProtoMajor != 2 || !errors.Is(Explain(err), ErrCutOff) {
		t.Errorf("over %s, got %v", response.Proto, err)
	}
}
