// Package artifactgen makes the artifacts that an ArtifactGenerator describes, as Flux's source-watcher does.
package artifactgen

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	generatorv1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"

	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

const globCharacters = "*?[]"

// Sources returns the tree that an alias stands for.
type Sources func(alias string) (*repofs.Tree, error)

// Artifact returns the files of an artifact. They are read from their sources only when they are asked for.
func Artifact(spec generatorv1.OutputArtifact, sources Sources) (*repofs.Tree, error) {
	made := map[string]repofs.Content{}
	for _, operation := range spec.Copy {
		c := &copier{CopyOperation: operation, made: made}
		if err := c.run(sources); err != nil {
			return nil, fmt.Errorf("copying %s to %s: %w", operation.From, operation.To, err)
		}
	}
	return repofs.Compose(made), nil
}

// copier carries out one operation.
type copier struct {
	generatorv1.CopyOperation
	source *repofs.Tree
	made   map[string]repofs.Content
}

func splitAlias(reference string) (alias, rest string, err error) {
	alias, rest, divided := strings.Cut(reference, "/")
	if alias, marked := strings.CutPrefix(alias, "@"); marked && divided {
		return alias, rest, nil
	}
	return "", "", fmt.Errorf("%s must have the form @alias/path", reference)
}

func (c *copier) run(sources Sources) error {
	alias, pattern, err := splitAlias(c.From)
	if err != nil {
		return err
	}
	to, ok := strings.CutPrefix(c.To, "@artifact/")
	if to = path.Clean(to); !ok || !fs.ValidPath(to) {
		return fmt.Errorf("%s must be a path beneath @artifact/", c.To)
	}
	i := slices.IndexFunc(c.Exclude, func(exclude string) bool { return !doublestar.ValidatePattern(exclude) })
	if i >= 0 {
		return fmt.Errorf("%s, in exclude, is not a valid pattern", c.Exclude[i])
	}
	if c.source, err = sources(alias); err != nil {
		return err
	}
	if strings.ContainsAny(pattern, globCharacters) {
		return c.matches(pattern, to)
	}
	from := path.Clean(pattern)
	switch _, isDir, err := c.source.Resolve(from); {
	case c.Optional && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case isDir && c.Strategy != generatorv1.ExtractStrategy:
		return c.folder(from, path.Join(to, path.Base(from)), from)
	case c.excluded(from, "."):
		return nil
	case c.Strategy == generatorv1.ExtractStrategy:
		return c.extract(from, to)
	case strings.HasSuffix(c.To, "/") || c.isFolder(to):
		return c.file(from, path.Join(to, path.Base(from)))
	default:
		return c.file(from, to)
	}
}

func (c *copier) isFolder(name string) bool {
	for file := range c.made {
		if strings.HasPrefix(file, name+"/") {
			return true
		}
	}
	return name == "."
}

// matches copies what a pattern matches. Only a pattern that ends in /** drops the folders before it.
func (c *copier) matches(pattern, to string) error {
	glob := fs.Glob
	if c.Strategy == generatorv1.ExtractStrategy {
		glob = func(files fs.FS, pattern string) ([]string, error) {
			return doublestar.Glob(files, pattern, doublestar.WithNoFollow())
		}
	}
	matches, err := glob(c.source, pattern)
	if err != nil {
		return err
	}
	base := path.Dir(pattern[:strings.IndexAny(pattern, globCharacters)] + "x")
	matches = slices.DeleteFunc(matches, func(match string) bool { return match == "." || c.excluded(match, base) })
	if len(matches) == 0 && !c.Optional {
		return fmt.Errorf("nothing matches %s. Correct the pattern", pattern)
	}
	for _, match := range matches {
		target := path.Join(to, match)
		if prefix, whole := strings.CutSuffix(pattern, "/**"); whole {
			target = path.Join(to, strings.TrimPrefix(match, prefix+"/"))
		}
		switch _, isDir, _ := c.source.Resolve(match); {
		case c.Strategy == generatorv1.ExtractStrategy && !isArchive(match):
		case c.Strategy == generatorv1.ExtractStrategy:
			err = c.extract(match, to)
		case isDir:
			err = c.folder(match, target, base)
		default:
			err = c.file(match, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) folder(from, to, base string) error {
	return fs.WalkDir(c.source, from, func(name string, entry fs.DirEntry, err error) error {
		switch excluded := name != from && c.excluded(name, base); {
		case repofs.IsSubmodule(err), excluded && entry.IsDir():
			return fs.SkipDir
		case err == nil && !excluded && !entry.IsDir():
			c.made[path.Join(to, strings.TrimPrefix(name, from+"/"))] = repofs.Content{From: c.source, Name: name}
		}
		return err
	})
}

func (c *copier) file(from, to string) error {
	content := repofs.Content{From: c.source, Name: from}
	if earlier, exists := c.made[to]; exists && c.Strategy == generatorv1.MergeStrategy {
		var err error
		if content, err = merge(earlier, content); err != nil {
			return fmt.Errorf("merging %s: %w", from, err)
		}
	}
	c.made[to] = content
	return nil
}

func (c *copier) excluded(name, base string) bool {
	return slices.ContainsFunc(c.Exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) ||
			doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, base+"/")) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
	})
}
