package toolbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// Read before any test can change folder.
var startDir, startDirErr = os.Getwd()

var productModule = regexp.MustCompile(`(?m)^module github\.com/helmrun/helmrun\s*$`)

// Root returns the top of the checkout that the process was started in.
func Root() (string, error) {
	if startDirErr != nil {
		return "", startDirErr
	}
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && productModule.Match(mod) {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is not inside a checkout of helmrun: run this from one", startDir)
		}
	}
}
