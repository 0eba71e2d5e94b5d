package render_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/helmrun/helmrun/internal/helm/render"
)

const (
	schemaFile = "values.schema.json"
	portSchema = `{"properties": {"port": {"type": "integer"}}}`
	badPort    = "at .port: got string, want integer"
)

// validate returns the error's text, or "ok".
func validate(t *testing.T, content files, values string, opts render.SchemaOptions) string {
	t.Helper()
	ch, _ := load(t, content)
	_, err := render.Render(t.Context(), render.Input{Chart: ch, Values: parse(t, values), Schema: opts})
	if err != nil {
		return err.Error()
	}
	return "ok"
}

func TestSchema(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.json")
	if err := os.WriteFile(outside, []byte(portSchema), 0o600); err != nil {
		t.Fatal(err)
	}
	subchart := files{
		"Chart.yaml": chartYAML +
			"dependencies: [{name: db, version: 1.0.0, alias: main, condition: use}]",
		"charts/db/Chart.yaml":    "apiVersion: v2\nname: db\nversion: 1.0.0",
		"charts/db/" + schemaFile: `{"$ref": "port.json"}`,
		"charts/db/port.json":     portSchema,
	}
	for _, tc := range []struct {
		name         string
		chart        files
		values, want string
	}{
		{"valid", files{schemaFile: portSchema}, "port: 80", "ok"},
		{"invalid", files{schemaFile: portSchema}, "port: canary",
			"the values don't meet the schema of chart web: " + badPort},
		{"defaults count", files{schemaFile: `{"required": ["a"]}`, "values.yaml": "a: 1"}, "", "ok"},
		{"a null removes a default", files{schemaFile: `{"required": ["a"]}`, "values.yaml": "a: 1"}, "a: null",
			"at the top level: missing property 'a'"},
		{"pattern", files{schemaFile: `{"properties": {"a": {"pattern": "^x"}}}`}, "a: canary",
			`at .a: does not match the pattern "^x"`},
		{"format",
			files{schemaFile: `{"$schema": "http://json-schema.org/draft-07/schema#", ` +
				`"properties": {"a": {"format": "ipv4"}}}`},
			"a: canary", "at .a: is not a valid ipv4"},
		{"bounds", files{schemaFile: `{"properties": {"a": {"maximum": 9}}}`}, "a: 4711", "at .a: must be at most 9"},
		{"choices", files{schemaFile: `{"properties": {"a": {"anyOf": [{"const": "x"}, {"enum": ["y", "z"]}]}}}`},
			"a: canary", ", or at .a: value must be one of 'y', 'z')"},
		{"many", files{schemaFile: `{"properties": {"a": {"items": false}}}`}, "a: [" + strings.Repeat("1,", 30) + "]",
			"; and 10 more"},
		{"subchart", subchart, "main: {port: canary}", "at .main.port: got string"},
		{"disabled subchart", subchart, "{use: false, main: {port: canary}}", "ok"},
		{"files in the chart",
			files{schemaFile: `{"$ref": "s/a.json"}`, "s/a.json": `{"$ref": "../b.json"}`, "b.json": portSchema},
			"port: canary", badPort},
		{"files beneath the $id",
			files{schemaFile: `{"$id": "https://example.com/web/values.schema.json", "$ref": "s/a.json"}`,
				"s/a.json": portSchema}, "port: canary", badPort},
		{"file outside", files{schemaFile: `{"$ref": "file://` + outside + `"}`}, "port: 80",
			"nothing outside it is read"},
		{"path outside", files{schemaFile: `{"$ref": "../../../..` + outside + `"}`}, "port: 80",
			"nothing outside it is read"},
		{"URN", files{schemaFile: `{"$ref": "urn:example:any"}`}, "port: 80", "ok"},
		{"not JSON", files{schemaFile: `{`}, "", "is not valid JSON"},
		{"not a schema", files{schemaFile: `{"type": 1}`}, "", "is not a valid schema"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := validate(t, tc.chart, tc.values, render.SchemaOptions{})
			if !strings.Contains(got, tc.want) || tc.want == "ok" && got != "ok" || strings.Contains(got, "canary") {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			if got := validate(t, tc.chart, tc.values, render.SchemaOptions{Skip: true}); got != "ok" {
				t.Errorf("when skipped: %s", got)
			}
		})
	}
}

func TestSchemaOnTheWeb(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch {
		case r.URL.Path == "/port.json":
			_, _ = io.WriteString(w, portSchema)
		case r.URL.Path == "/page":
			_, _ = io.WriteString(w, "<html>")
		case r.URL.Path == "/huge":
			_, _ = io.WriteString(w, strings.Repeat(" ", 17<<20))
		case strings.HasPrefix(r.URL.Path, "/endless"):
			_, _ = io.WriteString(w, `{"$ref": "`+r.URL.Path+`x"}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	check := func(path string, allow bool, want string) {
		t.Helper()
		got := validate(
			t,
			files{schemaFile: `{"$ref": "` + server.URL + path + `"}`},
			"port: x",
			render.SchemaOptions{AllowRemote: allow},
		)
		wants := []string{want}
		if want != badPort {
			wants = append(
				wants,
				server.URL+path,
				"spec.install.disableSchemaValidation",
				"spec.upgrade.disableSchemaValidation",
			)
		}
		for _, part := range wants {
			if !strings.Contains(got, part) {
				t.Errorf("%s: %q lacks %q", path, got, part)
			}
		}
	}
	check("/port.json", false, "not allowed")
	if requests.Load() > 0 {
		t.Error("a request was sent though none is allowed")
	}
	check("/port.json", true, badPort)
	// The worker has the compiled schema by now.
	check("/port.json", false, "policy.allowRemoteSchemas")
	check("/missing", true, "404")
	check("/page", true, "not JSON")
	check("/huge", true, "at most 16")
	check("/endless", true, "at most 200 schemas")
	server.Close()
	check("/port.json", true, "can't be downloaded")
}

func TestWhatAURLAnswersIsNeverQuoted(t *testing.T) {
	for name, tc := range map[string]struct{ response, want string }{
		"another protocol": {"SSH-2.0-canary\r\n\r\n", "no valid HTTP response"},
		"a status":         {"HTTP/1.0 403 canary\r\n\r\ncanary", "403 Forbidden"},
		"a redirect":       {"HTTP/1.0 302 Found\r\nLocation: canary://canary\r\n\r\n", "no valid HTTP response"},
		"no schema":        {ok(`{"type": "canary", "properties": {"canary": 1}}`), "is not a valid schema"},
		"a bad pattern":    {ok(`{"pattern": "(canary"}`), "is not a valid schema"},
		"a reference":      {ok(`{"$ref": "file:///canary"}`), "a schema that can't be read"},
		"a pointer":        {ok(`{"$ref": "#/canary"}`), "is not a valid schema"},
		"a property":       {ok(`{"required": ["canary"]}`), `breaks the rule "required"`},
		"a constant":       {ok(`{"properties": {"port": {"enum": ["canary"]}}}`), `at .port: breaks the rule "enum"`},
		"a false identity": {ok(`{"$id": "file:///values.schema.json", "const": "canary"}`), `breaks the rule "const"`},
		"a cycle": {
			ok(`{"$defs": {"canary": {"$ref": "#/$defs/canary"}}, "$ref": "#/$defs/canary"}`), "breaks",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
					_, _ = fmt.Fprint(connection, tc.response)
					_ = connection.Close()
				}
			}))
			defer server.Close()
			content := files{schemaFile: `{"$ref": "` + server.URL + `/a.json"}`}
			got := validate(t, content, "port: 80", render.SchemaOptions{AllowRemote: true})
			if strings.Contains(got, "canary") || !strings.Contains(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func ok(body string) string { return "HTTP/1.0 200 OK\r\n\r\n" + body }

func TestChartsThatShareASchemaKeepTheirOwnFiles(t *testing.T) {
	for _, tc := range [][2]string{{"{}", "ok"}, {portSchema, badPort}, {"{}", "ok"}} {
		content := files{schemaFile: `{"$ref": "shared.json"}`, "shared.json": tc[0]}
		if got := validate(t, content, "port: x", render.SchemaOptions{}); !strings.HasSuffix(got, tc[1]) {
			t.Errorf("with %s: got %q", tc[0], got)
		}
	}
}
