package kustomize

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/source/ignore"
)

const gitIgnore = ".gitignore"

// found is a YAML file, or a folder with a kustomization.
type found struct {
	path  string
	isDir bool
}

// scanner searches a folder that has no kustomization.
type scanner struct {
	*run
	bySource, byGit *ignore.Rules
	seen            map[string]bool
	found           []found
}

func (r *run) scan(dir string) []found {
	s := &scanner{run: r, bySource: ignore.New(r.Ignore), byGit: ignore.New(""), seen: map[string]bool{}}
	for i, c := range "./" + dir {
		if c == '/' && dir != "." {
			s.addRules(path.Clean(("./" + dir)[:i]))
		}
	}
	anyFile := path.Join(dir, "any.yaml")
	if s.byGit.Ignores(anyFile) {
		// The folder was asked for by name.
		s.byGit = ignore.New("")
	}
	s.folder(dir)
	if len(s.found) == 0 && s.bySource.Ignores(anyFile) {
		if !r.unowned {
			r.warn(
				decode.Position{File: r.Name(dir)},
				"its source's ignore rules leave this whole folder out, so Flux would not find it. "+
					"It was read all the same",
			)
		}
		s.bySource = nil
		s.folder(dir)
	}
	return s.found
}

func (s *scanner) addRules(dir string) {
	for name, rules := range map[string]*ignore.Rules{ignore.File: s.bySource, gitIgnore: s.byGit} {
		if data, err := s.Tree.ReadFile(path.Join(dir, name)); err == nil && rules != nil {
			if err := rules.Add(dir, bytes.NewReader(data)); err != nil {
				s.problem(decode.Position{File: s.Name(path.Join(dir, name))}, "%s", unreadable("it", err))
			}
		}
	}
}

// ignores leaves out what Flux would, and what Git would never give it.
func (s *scanner) ignores(file string) bool {
	return s.bySource != nil && s.bySource.Ignores(file) || s.byGit.Ignores(file) && s.Tree.Untracked(file)
}

func (s *scanner) folder(dir string) {
	entries, err := s.Tree.ReadDir(dir)
	if repofs.IsSubmodule(err) {
		return
	} else if err != nil {
		s.problem(decode.Position{File: s.Name(dir)}, "%s", unreadable("it", err))
		return
	}
	s.addRules(dir)
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			s.subfolder(name)
		case entry.Type() == fs.ModeSymlink:
			s.link(name)
		case s.isManifest(name):
			s.add(name, false)
		}
	}
}

func (s *scanner) subfolder(dir string) {
	_, _, notChart := s.Tree.Resolve(path.Join(dir, "Chart.yaml"))
	switch kustomization := s.kustomizationIn(dir); {
	case s.bySource != nil && s.bySource.IgnoresAll(dir), s.byGit.IgnoresAll(dir) && s.Tree.Untracked(dir):
	case kustomization != "":
		if !s.ignores(kustomization) {
			s.add(dir, true)
		}
	case notChart == nil:
		s.skipped(decode.Position{File: s.Name(dir)}, "a Helm chart's folder")
	default:
		s.folder(dir)
	}
}

func (s *scanner) link(name string) {
	switch target, isDir, err := s.Tree.Resolve(name); {
	case err != nil && s.isManifest(name):
		s.problem(decode.Position{File: s.Name(name)}, "%s", unreadable("this link", err))
	case s.ignores(name):
	case err != nil && !s.unowned, isDir:
		s.warn(decode.Position{File: s.Name(name)}, "skipped a link that is not to a file of the repository")
	case err == nil && s.isManifest(name):
		s.add(target, false)
	}
}

// isManifest takes what Flux takes. Where no Kustomization names the folder, it also takes what helmrun apply does.
func (s *scanner) isManifest(name string) bool {
	extension := path.Ext(name)
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(extension)) || s.ignores(name) {
		return false
	}
	if extension == ".yaml" || extension == ".yml" {
		return true
	}
	data, _ := s.read(name)
	text, _ := io.ReadAll(charset.NewReader(bytes.NewReader(data)))
	hasObjects := bytes.Contains(text, []byte("apiVersion"))
	if hasObjects && !s.unowned {
		s.warn(
			decode.Position{File: s.use(name)},
			"skipped, as Flux reads only files that end in .yaml or .yml. Rename it",
		)
	}
	return hasObjects && s.unowned
}

func (s *scanner) add(name string, isDir bool) {
	if !s.seen[name] {
		s.seen[name], s.found = true, append(s.found, found{name, isDir})
	}
}

// loadScanned returns the layer that Flux would write for a folder with no kustomization.
func (r *run) loadScanned(dir string, places decode.Locations) *layer {
	at := places.At("spec.path")
	l := &layer{
		dir:    dir,
		places: decode.Locations{{File: at.File, Node: &yaml.Node{Line: at.Line}}},
		inputs: map[string][]byte{},
	}
	l.settings.FixKustomization()
	l.setResources(parallel.Map(r.scan(dir), func(f found) resource {
		if f.isDir {
			return r.loadFolder(f.path, []string{r.Name(dir)}, decode.Position{File: r.Name(f.path)})
		}
		return r.loadFile(f.path, true)
	}))
	return l
}

// Piece is a file, or a folder with a kustomization, built by itself.
type Piece struct {
	// File is the name of the file, or of the folder's kustomization. It is empty for what was said of the search.
	File string
	// Kustomized is false for a file.
	Kustomized bool
	Result
}

// Pieces builds each thing under a path apart from the others, since it is not known yet which belong together.
func (b *Builder) Pieces(name string) ([]Piece, error) {
	resolved, isDir, err := b.Tree.Resolve(name)
	if err != nil {
		return nil, err
	}
	search := &run{Builder: b, unowned: true}
	all := []found{{resolved, isDir}}
	switch dir := path.Dir(resolved); {
	case isDir && b.kustomizationIn(resolved) == "":
		all = search.scan(resolved)
	case !isDir && b.kustomizationIn(dir) == resolved:
		all = []found{{dir, true}}
	}
	pieces := parallel.Map(all, func(f found) Piece { return b.piece(f, isDir) })
	return append(
		slices.DeleteFunc(pieces, func(p Piece) bool { return p.File == "" }),
		Piece{Result: search.result},
	), nil
}

func (b *Builder) piece(f found, inFolder bool) Piece {
	r := &run{Builder: b, unowned: true}
	if f.isDir {
		file := b.Name(b.kustomizationIn(f.path))
		top := r.load(f.path, nil, decode.Position{File: file})
		if top != nil && top.settings.Kind == types.ComponentKind {
			// It means nothing until something includes it.
			return Piece{}
		}
		return Piece{file, true, r.finish(top)}
	}
	for _, place := range r.loadFile(f.path, inFolder).objects {
		if b.wants(place.Node) {
			r.result.Objects = append(r.result.Objects, Object{Node: place.Node, Places: decode.Locations{place}})
		}
	}
	return Piece{b.Name(f.path), false, r.result}
}
