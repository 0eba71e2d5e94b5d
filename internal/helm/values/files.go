package values

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

var (
	errNotFetched = errors.New("it is not at hand: no copy of it is kept beside Helm's records, or that can't be read")
	errEncrypted  = errors.New("it is encrypted with SOPS: " +
		"name a Secret of age or PGP keys in its entry, as decryption: {secretRef: {name: NAME}}")
	errCiphertext = errors.New("it has a value that SOPS has encrypted, and lacks the key sops that goes with it: " +
		"restore the file, and edit it only with sops")
)

// addFile merges the file of an entry into the values, and returns what it gave.
func (c *composer) addFile(ref valuesfile.Ref, files []valuesfile.File) (map[string]any, error) {
	file, found := valuesfile.Find(files, ref)
	if !found {
		return nil, errNotFetched
	}
	if file.IsAbsent() {
		return map[string]any{}, ref.CheckPresent(file)
	}
	_, given, err := ReadFile(file.Text, c.limit)
	switch {
	case err != nil:
		return nil, err
	case IsEncrypted(given):
		return nil, errEncrypted
	case !file.Decrypted && hasStrayCiphertext(given):
		return nil, errCiphertext
	}
	// A copy, since later entries are merged into the maps of this one.
	mergeBeneath(c.Values, cloneMap(given), c.inline)
	if file.Decrypted {
		c.FromSecret, c.Key, c.Secrets = true, c.Key+file.Key, scalars(c.Secrets, given)
	}
	return given, c.checkSize()
}

// ReadFile returns a values file as UTF-8, and its values. Its errors quote no part of it.
func ReadFile(data []byte, limit int64) (text string, parsed map[string]any, err error) {
	if data, err = io.ReadAll(charset.NewReader(bytes.NewReader(data))); err != nil {
		return "", nil, err
	}
	text = string(data)
	if parsed, err = parse(text, limit); errors.Is(err, errNotMap) {
		return "", nil, errNotMap
	} else if err != nil {
		return "", nil, err
	}
	return text, parsed, checkOneDocument(text)
}

// checkOneDocument refuses values that Helm 3 would pass over in silence, and Helm 4 would merge.
func checkOneDocument(text string) error {
	decoder := yamlv2.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var document any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("it %w", manifest.InvalidYAML(err))
		case !first && document != nil:
			return errors.New("it has values after its first YAML document: remove the ---, or split the file")
		}
	}
}

// IsEncrypted says whether a map has SOPS's metadata. A chart may well have a value of its own called sops.
func IsEncrypted(file map[string]any) bool {
	metadata, _ := file["sops"].(map[string]any)
	_, hasMAC := metadata["mac"]
	return hasMAC
}

// hasStrayCiphertext passes over a whole encrypted document among the values, which is for an operator to decrypt.
func hasStrayCiphertext(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.HasPrefix(value, "ENC[AES256_GCM,")
	case []any:
		return slices.ContainsFunc(value, hasStrayCiphertext)
	case map[string]any:
		return !IsEncrypted(value) && slices.ContainsFunc(slices.Collect(maps.Values(value)), hasStrayCiphertext)
	}
	return false
}
