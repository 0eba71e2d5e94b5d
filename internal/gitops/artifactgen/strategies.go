package artifactgen

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// maxUnpacked is the most bytes that one archive may hold, as in Flux.
const maxUnpacked = 100 << 20

// merge lays one YAML file over another, as Helm does with values.
func merge(under, over repofs.Content) (repofs.Content, error) {
	merged := map[string]any{}
	for _, content := range []repofs.Content{under, over} {
		data, err := content.Read()
		if err != nil {
			return repofs.Content{}, err
		}
		parsed := decode.Parse(data)
		if faults := slices.Concat(parsed.Faults, parsed.OtherFaults); len(parsed.Documents) == 0 && len(faults) > 0 {
			faults[0].File = content.Name
			return repofs.Content{}, errors.New(faults[0].String())
		}
		for _, document := range parsed.Documents {
			value, _ := decode.Kubectl.Value(document)
			fields, ok := value.(map[string]any)
			if !ok {
				return repofs.Content{}, fmt.Errorf("%s:%d is not a map of fields", content.Name, document.Line)
			}
			mergeInto(merged, fields)
		}
	}
	data, err := yaml.Marshal(merged)
	return repofs.Content{Data: data}, err
}

func mergeInto(under, over map[string]any) {
	for key, value := range over {
		lower, both := under[key].(map[string]any)
		if upper, ok := value.(map[string]any); ok && both {
			mergeInto(lower, upper)
		} else {
			under[key] = value
		}
	}
}

func isArchive(name string) bool {
	return strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

func (c *copier) extract(from, to string) error {
	if !isArchive(from) {
		return fmt.Errorf("the strategy Extract needs a .tar.gz or .tgz file, which %s is not", from)
	}
	data, err := c.source.ReadFile(from)
	if err == nil {
		err = c.unpack(data, to)
	}
	if err != nil {
		return fmt.Errorf("unpacking %s: %w", from, err)
	}
	return nil
}

func (c *copier) unpack(data []byte, to string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: unzipped, N: maxUnpacked}
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		if err == nil && header.Typeflag == tar.TypeReg {
			if !fs.ValidPath(path.Clean(header.Name)) {
				return fmt.Errorf("its file %s lies outside it", header.Name)
			}
			data, err = io.ReadAll(archive)
			c.made[path.Join(to, header.Name)] = repofs.Content{Data: data}
		}
		switch {
		case limited.N == 0:
			return fmt.Errorf("it holds more than %d MiB", maxUnpacked>>20)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
