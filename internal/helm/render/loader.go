package render

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/utils/lru"
)

const (
	schemaFile = "values.schema.json"
	schemaURL  = "file:///" + schemaFile
	// keptSchemas is how many compiled schemas a worker keeps for its later renders.
	keptSchemas = 16
)

// compiledSchemas holds a *compiledSchema by the digest of its text.
var compiledSchemas = lru.New(keptSchemas)

// compiledSchema is a chart's schema with all that it refers to.
type compiledSchema struct {
	*jsonschema.Schema
	// home is the folder of the schema's $id, which is often where the chart is published.
	// A relative reference is resolved against it.
	home       string
	references []reference
}

// reference is a document that a $ref has named.
type reference struct {
	address    string
	digest     [sha256.Size]byte
	downloaded bool
}

// loader resolves the references of a chart's schema: to the chart's own files, and through the parent to the web.
type loader struct {
	chart  *chart.Chart
	ask    askFunc
	schema *compiledSchema
}

// loadSchema compiles a chart's schema, unless this worker has compiled the same documents before.
func loadSchema(ch *chart.Chart, ask askFunc) (*compiledSchema, error) {
	key := sha256.Sum256(ch.Schema)
	if kept, ok := compiledSchemas.Get(key); ok {
		l := loader{chart: ch, ask: ask, schema: kept.(*compiledSchema)}
		// The earlier render may have been of another chart, or under another policy.
		if !slices.ContainsFunc(l.schema.references, l.differs) {
			return l.schema, nil
		}
	}
	l := loader{chart: ch, ask: ask, schema: &compiledSchema{}}
	if err := l.compile(); err != nil {
		return nil, err
	}
	compiledSchemas.Add(key, l.schema)
	return l.schema, nil
}

func (l loader) differs(earlier reference) bool {
	_, now, err := l.read(earlier.address)
	return err != nil || now != earlier
}

func (l loader) compile() error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(l.chart.Schema))
	if err != nil {
		return fmt.Errorf("is not valid JSON: %w", err)
	}
	root, _ := document.(map[string]any)
	id, _ := root["$id"].(string)
	l.schema.home = id[:strings.LastIndex(id, "/")+1]

	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(l)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return fmt.Errorf("is not a valid schema: %w", err)
	}
	if l.schema.Schema, err = compiler.Compile(schemaURL); err == nil {
		return nil
	}
	download := l.schema.firstDownload()
	unloaded, isLoadError := errors.AsType[*jsonschema.LoadURLError](err)
	switch {
	case isLoadError && (download == "" || l.chartNames(unloaded.URL)):
		return fmt.Errorf("refers to %s: %w", strings.TrimPrefix(unloaded.URL, "file:///"), unloaded.Err)
	case isLoadError:
		return fmt.Errorf("refers to %s, and after it to a schema that can't be read: %w", download, unloaded.Err)
	case download != "":
		return fmt.Errorf("is not a valid schema together with what it downloads, starting with %s", download)
	}
	// As text only: the cause may be a ValidationError, of the schema and not of the values.
	return errors.New("is not a valid schema: " + strings.Join(strings.Fields(err.Error()), " "))
}

// chartNames says whether the chart's own text has a URL. Any other may be part of what a server has answered.
func (l loader) chartNames(address string) bool {
	has := func(file *chart.File) bool { return bytes.Contains(file.Data, []byte(address)) }
	return has(&chart.File{Data: l.chart.Schema}) || slices.ContainsFunc(l.chart.Files, has)
}

// firstDownload returns the first URL that was downloaded, which only the chart can have named, or "".
func (s *compiledSchema) firstDownload() string {
	for _, ref := range s.references {
		if ref.downloaded {
			return ref.address
		}
	}
	return ""
}

// inChart says whether the rule at a location is written in the chart, and so may be quoted.
func (s *compiledSchema) inChart(location string) bool {
	address, _, _ := strings.Cut(location, "#")
	isChartFile := func(ref reference) bool { return ref.address == address && !ref.downloaded }
	return address == schemaURL || s.firstDownload() == "" || slices.ContainsFunc(s.references, isChartFile)
}

// Load implements jsonschema.URLLoader.
func (l loader) Load(address string) (any, error) {
	data, ref, err := l.read(address)
	if err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		// The parser's error would show a little of whatever the URL serves.
		return nil, errors.New("it is not JSON")
	}
	l.schema.references = append(l.schema.references, ref)
	return document, nil
}

func (l loader) read(address string) (data []byte, ref reference, err error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, ref, errors.New("it is not a valid URL")
	}
	switch file := l.chartFile(address, parsed); {
	case file != nil:
		data = file.Data
	case parsed.Scheme == "http" || parsed.Scheme == "https":
		reply := l.ask(question{SchemaURL: address})
		data, ref.downloaded, err = reply.Body, true, reply.err()
	case parsed.Scheme == "urn":
		data = []byte("true") // Helm accepts any value here.
	default:
		err = errors.New("the chart has no such file, and nothing outside it is read")
	}
	ref.address, ref.digest = address, sha256.Sum256(data)
	return data, ref, err
}

func (l loader) chartFile(address string, parsed *url.URL) *chart.File {
	name, inChart := strings.TrimPrefix(parsed.Path, "/"), parsed.Scheme == "file"
	if !inChart && l.schema.home != "" {
		name, inChart = strings.CutPrefix(address, l.schema.home)
	}
	for _, file := range l.chart.Files {
		if inChart && file.Name == name {
			return file
		}
	}
	return nil
}
