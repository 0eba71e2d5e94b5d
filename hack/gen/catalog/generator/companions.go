package generator

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// kinds pairs each folder of the catalog with the folder that it is generated from.
var kinds = []struct{ dir, source string }{{"pipeline", "pipelines"}, {"stepaction", "steps"}, {"task", "tasks"}}

// hubFile is where Artifact Hub looks for a repository's ID and owners. Each kind is a repository of its own.
const hubFile = "artifacthub-repo.yml"

// companions are what is written by hand beside an entry's source.
type companions struct {
	// Prose goes into the README, after the description.
	Prose   string
	Samples []sample
}

type sample struct {
	Name, source string
	data         []byte
}

func (e entry) prosePath() string { return strings.TrimSuffix(e.Source, ".yaml") + ".md" }

func (e entry) samplesDir() string {
	dir := path.Join(path.Dir(e.Source), "samples")
	if e.Kind == "StepAction" {
		return dir
	}
	return path.Join(dir, e.Name)
}

func readCompanions(root fs.FS, e entry) (companions, error) {
	prose, err := fs.ReadFile(root, e.prosePath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return companions{}, err
	}
	found := companions{Prose: strings.TrimSpace(string(prose))}
	paths, err := fs.Glob(root, e.samplesDir()+"/*.yaml")
	if err != nil {
		return found, err
	}
	for _, source := range paths {
		data, err := fs.ReadFile(root, source)
		if err != nil {
			return found, err
		}
		found.Samples = append(found.Samples, sample{path.Base(source), source, data})
	}
	return found, nil
}

// checkCompanions refuses samples and prose that belong to no entry: they would vanish from the catalog.
func checkCompanions(root fs.FS, entries []entry) error {
	owned := map[string]bool{}
	for _, e := range entries {
		owned[e.prosePath()], owned[e.samplesDir()] = true, true
	}
	for _, pattern := range []string{"tasks/*.md", "tasks/samples/*", "pipelines/*.md", "pipelines/samples/*"} {
		paths, err := fs.Glob(root, pattern)
		if err != nil {
			return err
		}
		for _, name := range paths {
			if !owned[name] && path.Base(name) != "README.md" {
				return fmt.Errorf("%s belongs to no Task or Pipeline: name it after one", name)
			}
		}
	}
	return nil
}

func addHubFiles(files map[string][]byte, root fs.FS) error {
	for _, kind := range kinds {
		source := path.Join(kind.source, hubFile)
		data, err := fs.ReadFile(root, source)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		files[path.Join(kind.dir, hubFile)] = append(header(source), data...)
	}
	return nil
}
