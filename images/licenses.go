package images

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const licensesHead = `helmrun's programs contain the Go standard library and the Go modules below, under these terms.
The source of a module is what go mod download MODULE@VERSION fetches.
`

var licenseName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents)([.-].*)?$`)

type listedPackage struct {
	Dir, Root string
	Standard  bool
	Module    struct {
		Path, Version, Dir string
		Main               bool
	}
}

// ThirdPartyLicenses returns the licences and notices of all that main packages link, which most ask a binary to carry.
func (b Builder) ThirdPartyLicenses(ctx context.Context, root, goos string, packages ...string) ([]byte, error) {
	list := b.goCommand(
		ctx,
		root,
		goos,
		append([]string{"list", "-deps", "-buildvcs=false", "-json=Dir,Root,Standard,Module"}, packages...)...)
	var stderr bytes.Buffer
	list.Stderr = &stderr
	output, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list for %s/%s: %w\n%s", goos, b.arch(), err, &stderr)
	}
	// files has the path of each licence, by the name under which it is listed.
	files := map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		if err := pkg.addLicenses(files); err != nil {
			return nil, err
		}
	}
	return joinLicenses(files)
}

func (p listedPackage) addLicenses(files map[string]string) error {
	if p.Standard {
		// Homebrew keeps it one folder up.
		for _, dir := range []string{p.Root, filepath.Dir(p.Root)} {
			if _, err := os.Stat(filepath.Join(dir, "LICENSE")); err == nil {
				files["The Go standard library"] = filepath.Join(dir, "LICENSE")
				return nil
			}
		}
		return fmt.Errorf(
			"the Go in %s has no LICENSE to pass on: build the release with Go's own distribution",
			p.Root,
		)
	}
	if p.Module.Main {
		return nil
	}
	module, found := p.Module.Path+"@"+p.Module.Version, false
	// A package that was copied into a module may have terms of its own.
	for dir := p.Dir; p.Module.Dir != "" && strings.HasPrefix(dir, p.Module.Dir); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && licenseName.MatchString(name) && path.Ext(name) != ".go" {
				files[path.Join(module, filepath.ToSlash(dir[len(p.Module.Dir):]), name)], found = filepath.Join(
					dir,
					name,
				), true
			}
		}
	}
	if !found {
		return fmt.Errorf("the module %s has no licence file, so a release may not contain it: use another", module)
	}
	return nil
}

// joinLicenses writes each text once, under the names of all the files that have it.
func joinLicenses(files map[string]string) ([]byte, error) {
	var texts []string
	holders := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data, err := os.ReadFile(files[name])
		if err != nil {
			return nil, err
		}
		text := string(data)
		if holders[text] == nil {
			texts = append(texts, text)
		}
		holders[text] = append(holders[text], name)
	}
	all, rule := []byte(licensesHead), strings.Repeat("=", 80)
	for _, text := range texts {
		all = fmt.Appendf(all, "\n%s\n%s\n%[1]s\n\n%[3]s", rule, strings.Join(holders[text], "\n"), text)
	}
	return all, nil
}
