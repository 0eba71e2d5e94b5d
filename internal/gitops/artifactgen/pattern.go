package artifactgen

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	generatorv1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	"k8s.io/apimachinery/pkg/types"
)

var (
	capture       = regexp.MustCompile(`\{[A-Za-z_]\w*\}`)
	quotedCapture = regexp.MustCompile(`\\\{([A-Za-z_]\w*)\\\}`)
)

// MayMake reports whether a generator could have an artifact of some name, without reading its sources.
func MayMake(generator *generatorv1.ArtifactGenerator, name types.NamespacedName) bool {
	fits := func(pattern, text string) bool {
		return pattern == text || generator.Spec.PathPattern != "" && matcher(pattern).MatchString(text)
	}
	return slices.ContainsFunc(generator.Spec.OutputArtifacts, func(artifact generatorv1.OutputArtifact) bool {
		own := nameOf(generator, artifact)
		return fits(own.Namespace, name.Namespace) && fits(own.Name, name.Name)
	})
}

func nameOf(generator *generatorv1.ArtifactGenerator, artifact generatorv1.OutputArtifact) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(artifact.Namespace, generator.Namespace), Name: artifact.Name}
}

func matcher(pattern string) *regexp.Regexp {
	return regexp.MustCompile(
		"^" + quotedCapture.ReplaceAllString(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `(?P<$1>[^/]+)`) + "$",
	)
}

// Artifacts returns a generator's artifacts by name: with a pathPattern, one of each for every folder that matches.
func Artifacts(
	generator *generatorv1.ArtifactGenerator,
	sources Sources,
) (map[types.NamespacedName]generatorv1.OutputArtifact, error) {
	spec := &generator.Spec
	artifacts := map[types.NamespacedName]generatorv1.OutputArtifact{}
	if spec.PathPattern == "" {
		for _, artifact := range spec.OutputArtifacts {
			artifacts[nameOf(generator, artifact)] = artifact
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
		paths, names := strings.NewReplacer(asFound...), strings.NewReplacer(inLowerCase...)
		for _, artifact := range spec.OutputArtifacts {
			artifact.Namespace, artifact.Name = names.Replace(artifact.Namespace), names.Replace(artifact.Name)
			artifact.Copy = slices.Clone(artifact.Copy)
			for i, operation := range artifact.Copy {
				artifact.Copy[i].From, artifact.Copy[i].To = paths.Replace(operation.From), paths.Replace(operation.To)
			}
			artifacts[nameOf(generator, artifact)] = artifact
		}
	}
	return artifacts, err
}
