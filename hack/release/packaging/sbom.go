package packaging

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/uuid"
)

// writeSBOM lists, as CycloneDX, each binary and the modules that the linker says it holds. It names no time.
func writeSBOM(file, version string, binaries []binary) error {
	const product = "helmrun"
	var (
		components []cdx.Component
		uses       []cdx.Dependency
		names      []string
		modules    = map[string]cdx.Component{}
		identity   []byte
	)
	for _, each := range binaries {
		info, sum, err := inspect(each.file)
		if err != nil {
			return err
		}
		var linked []string
		for _, dep := range append(info.Deps,
			&debug.Module{Path: "stdlib", Version: strings.TrimPrefix(strings.Fields(info.GoVersion)[0], "go")}) {
			module := moduleComponent(dep)
			modules[module.BOMRef], linked = module, append(linked, module.BOMRef)
		}
		components = append(components, cdx.Component{
			BOMRef: each.name, Type: cdx.ComponentTypeApplication, Name: each.name, Version: version,
			Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: hex.EncodeToString(sum)}},
		})
		uses = append(uses, cdx.Dependency{Ref: each.name, Dependencies: &linked})
		names, identity = append(names, each.name), append(identity, sum...)
	}
	for _, ref := range slices.Sorted(maps.Keys(modules)) {
		components = append(components, modules[ref])
	}
	uses = append(uses, cdx.Dependency{Ref: product, Dependencies: &names})

	bom := cdx.NewBOM()
	bom.SerialNumber = uuid.NewSHA1(uuid.Nil, identity).URN()
	bom.Components, bom.Dependencies = &components, &uses
	bom.Metadata = &cdx.Metadata{Component: &cdx.Component{
		BOMRef: product, Type: cdx.ComponentTypeApplication, Name: product, Version: version,
		Licenses: &cdx.Licenses{{License: &cdx.License{ID: "Apache-2.0"}}},
	}}
	var text bytes.Buffer
	if err := cdx.NewBOMEncoder(&text, cdx.BOMFileFormatJSON).
		SetPretty(true).
		EncodeVersion(bom, cdx.SpecVersion1_6); err != nil {
		return err
	}
	return os.WriteFile(file, text.Bytes(), 0o644)
}

func inspect(binary string) (info *buildinfo.BuildInfo, sum []byte, err error) {
	file, err := os.Open(binary)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil, nil, err
	}
	info, err = buildinfo.Read(file)
	return info, hash.Sum(nil), err
}

func moduleComponent(module *debug.Module) cdx.Component {
	// A replacement by a folder has no version, and no name that means anything elsewhere.
	if module.Replace != nil && strings.HasPrefix(module.Replace.Version, "v") {
		module = module.Replace
	}
	purl := "pkg:golang/" + module.Path + "@" + strings.ReplaceAll(module.Version, "+", "%2B")
	component := cdx.Component{
		BOMRef:     purl,
		Type:       cdx.ComponentTypeLibrary,
		Name:       module.Path,
		Version:    module.Version,
		PackageURL: purl,
	}
	if module.Sum != "" {
		// It is a hash of a list of files, so it would mislead among the component's hashes.
		component.Properties = &[]cdx.Property{{Name: "helmrun:go.sum", Value: module.Sum}}
	}
	return component
}
