package render

import (
	"os"
	"strings"
	"testing"
)

func TestTheDefaultVersionIsThatOfTheLibraries(t *testing.T) {
	modules, err := os.ReadFile("../../../go.mod")
	if want := "k8s.io/api v0." + strings.Split(DefaultKubeVersion, ".")[1] + "."; err != nil ||
		!strings.Contains(string(modules), want) {
		t.Errorf("go.mod lacks %s, so update DefaultKubeVersion: %v", want, err)
	}
}
