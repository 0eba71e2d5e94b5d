package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
)

// folder is a chart's folder. Its name is its path from where the search began.
type folder struct{ name, path string }

// findCharts returns the charts under root. What is inside a chart is part of that chart.
func findCharts(root string) ([]folder, error) {
	if root == "" {
		return nil, errors.New("name a folder of charts: make corpus CHARTS=DIR")
	}
	top, err := filepath.Abs(root)
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return nil, fmt.Errorf("looking for charts: %w", err)
	}
	var found []folder
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if path != top && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if _, err := os.Lstat(filepath.Join(path, chartutil.ChartfileName)); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		name := entry.Name()
		if path != top {
			name = path[len(top)+1:]
		}
		found = append(found, folder{name: name, path: path})
		return fs.SkipDir
	})
	if err != nil {
		return nil, fmt.Errorf("looking for charts: %w", err)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no folder under %s has a %s", root, chartutil.ChartfileName)
	}
	return found, nil
}
