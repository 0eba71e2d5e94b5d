package artifactgen

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	generatorv1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
)

var (
	capture       = regexp.MustCompile(`\{[A-Za-z_]\w*\}`)
	quotedCapture = regexp.MustCompile(`\\\{([A-Za-z_]\w*)\\\}`)
)

// MayMake reports whether a generator could have an artifact of some name, without reading its sources.
func MayMake(spec *generatorv1.ArtifactGeneratorSpec, name string) bool {
	return slices.ContainsFunc(spec.OutputArtifacts, func(artifact generatorv1.OutputArtifact) bool {
		return artifact.Name == name || spec.PathPattern != "" && matcher(artifact.Name).MatchString(name)
	})
}

func matcher(pattern string) *regexp.Regexp {
	return regexp.MustCompile(
		"^" + quotedCapture.ReplaceAllString(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `(?P<$1>[^/]+)`) + "$",
	)
}

// Artifacts returns a generator's artifacts by name: with a pathPattern, one of each for every folder that matches.
func Artifacts(
	spec *generatorv1.ArtifactGeneratorSpec,
	sources Sources,
) (map[string]generatorv1.OutputArtifact, error) {
	artifacts := map[string]generatorv1.OutputArtifact{}
	if spec.PathPattern == "" {
		for _, artifact := range spec.OutputArtifacts {
			artifacts[artifact.Name] = artifact
		}
		return artifacts, nil
	}
	alias, pattern, err := splitAlias(spec.PathPattern)
	if err != nil {
		return nil, err
	}
	source, err := sources(alias)
	if err != nil {
		return nil, err
	}
	candidates, err := fs.Glob(source, capture.ReplaceAllString(pattern, "*"))
	folders := matcher(pattern)
	for _, dir := range candidates {
		match := folders.FindStringSubmatch(dir)
		if _, isDir, _ := source.Resolve(dir); !isDir || match == nil {
			continue
		}
		var asFound, inLowerCase []string
		for i, name := range folders.SubexpNames()[1:] {
			asFound = append(asFound, "{"+name+"}", match[i+1])
			inLowerCase = append(inLowerCase, "{"+name+"}", strings.ToLower(match[i+1]))
		}
		paths := strings.NewReplacer(asFound...)
		for _, artifact := range spec.OutputArtifacts {
			artifact.Name, artifact.Copy = strings.NewReplacer(inLowerCase...).
				Replace(artifact.Name),
				slices.Clone(artifact.Copy)
			for i, operation := range artifact.Copy {
				artifact.Copy[i].From, artifact.Copy[i].To = paths.Replace(operation.From), paths.Replace(operation.To)
			}
			artifacts[artifact.Name] = artifact
		}
	}
	return artifacts, err
}
