package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmrun/helmrun/internal/size"
)

// Bounds on all the schemas that one render downloads.
const (
	downloadTimeout  = 30 * time.Second
	maxDownloadBytes = 16 << 20
	maxDownloads     = 200
)

type loader func(address string) (any, error)

func (l loader) Load(address string) (any, error) { return l(address) }

// newLoader resolves the references of a chart's schema: to the chart's own files, and to the web.
func newLoader(ctx context.Context, ch *chart.Chart, schema any, web *downloads) loader {
	// A relative reference is resolved against the schema's $id, which is often where the chart is published.
	root, _ := schema.(map[string]any)
	id, _ := root["$id"].(string)
	home := id[:strings.LastIndex(id, "/")+1]

	return func(address string) (any, error) {
		parsed, err := url.Parse(address)
		if err != nil {
			return nil, err
		}
		name, inChart := strings.TrimPrefix(parsed.Path, "/"), parsed.Scheme == "file"
		if !inChart && home != "" {
			name, inChart = strings.CutPrefix(address, home)
		}
		for _, file := range ch.Files {
			if inChart && file.Name == name {
				return decodeSchema(file.Data)
			}
		}
		switch parsed.Scheme {
		case "http", "https":
			return web.get(ctx, address)
		case "urn":
			return true, nil // Helm accepts any value here.
		}
		return nil, errors.New("the chart has no such file, and nothing outside it is read")
	}
}

func decodeSchema(data []byte) (any, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		// The parser's error would show a little of whatever the address serves.
		return nil, errors.New("it is not JSON")
	}
	return document, nil
}

// downloads fetches each address once for a chart and its subcharts.
type downloads struct {
	SchemaOptions
	fetched map[string]any
	bytes   int64
}

func (d *downloads) get(ctx context.Context, address string) (any, error) {
	if document, ok := d.fetched[address]; ok {
		return document, nil
	}
	if !d.AllowRemote {
		return nil, errors.New("downloading schemas is not allowed")
	}
	if len(d.fetched) >= maxDownloads {
		return nil, fmt.Errorf("a chart may download at most %d schemas", maxDownloads)
	}
	mirrored, _ := d.Mirrors.Rewrite(address)
	fetch := func() ([]byte, error) { return d.download(ctx, mirrored) }
	var data []byte
	var err error
	if d.Through != nil {
		data, err = d.Through(mirrored, fetch)
	} else {
		data, err = fetch()
	}
	if err != nil {
		return nil, err
	}
	document, err := decodeSchema(data)
	if err != nil {
		return nil, err
	}
	d.fetched[address] = document
	return document, nil
}

func (d *downloads) download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The caller names the address.
	}
	if err != nil {
		return nil, fmt.Errorf("it can't be downloaded: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDownloadBytes-d.bytes+1))
	if err != nil {
		return nil, fmt.Errorf("it can't be downloaded: %w", err)
	}
	if d.bytes += int64(len(data)); d.bytes > maxDownloadBytes {
		return nil, fmt.Errorf("a chart may download at most %s of schemas", size.Format(maxDownloadBytes))
	}
	return data, nil
}
