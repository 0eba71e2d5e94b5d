package conventions

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// foreignText lists the files that read the words of another program, which offers no type or code in their place.
// Each is named by its path under internal/, and the value says whose words they are.
// A file whose name ends in words.go, such as serverwords.go, has that as its one job, and needs no entry.
var foreignText = map[string]string{
	"gitops/decode/explain.go":        "the API server's validation",
	"gitops/decode/syntax.go":         "the YAML parser",
	"run/engine/argo/causes.go":       "Argo",
	"run/engine/tekton/tekton.go":     "Tekton",
	"source/archive/chart.go":         "Helm's loader",
	"source/archive/folder.go":        "os.Root",
	"source/git/ssh.go":               "the SSH client",
	"source/helmrepo/index/record.go": "the YAML parser",
	"source/helmrepo/index/yaml.go":   "the YAML parser",
	"source/oci/oci.go":               "go-containerregistry",
}

func functionsIn(t *testing.T, files *token.FileSet, path string, source any) (functions []function) {
	t.Helper()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
			functions = append(functions, function{f, strings.TrimPrefix(path, "internal/"), file.Name.Name})
		}
	}
	return functions
}

func TestNoCodeReadsOurMessages(t *testing.T) {
	root, files := os.DirFS("../../.."), token.NewFileSet()
	var functions []function
	for _, folder := range []string{"api", "cmd", "internal", "steps"} {
		err := fs.WalkDir(root, folder, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case path == "internal/testing" || entry.Name() == "testdata":
				return fs.SkipDir
			case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
				return nil
			}
			source, err := fs.ReadFile(root, path)
			functions = append(functions, functionsIn(t, files, path, source)...)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	needed := map[string]bool{}
	for f, at := range findParsing(functions) {
		if needed[f.file] = true; foreignText[f.file] == "" && !strings.HasSuffix(f.file, "words.go") {
			t.Errorf("%s: %s parses a message or an error's text. Use a field, a reason, errors.Is or errors.As. "+
				"If the words are another program's, read them in a file named *words.go", files.Position(at), f.Name)
		}
	}
	for file := range foreignText {
		if !needed[file] {
			t.Errorf("%s parses no message any more. Remove it from foreignText", file)
		}
	}
}

func TestParsingIsFound(t *testing.T) {
	const helpers = `
		func count(text string) int { return len(pattern.FindAllString(text, -1)) }
		func any(limit int, text string) bool { return count(text) > limit }`
	for body, want := range map[string]bool{
		`strings.Contains(err.Error(), "gone")`:                         true,
		`strings.HasPrefix(ready.Message, "spec")`:                      true,
		`fmt.Sscanf(get(hr).Message, "%d", &n)`:                         true,
		`pattern.MatchString(result.Message())`:                         true,
		`text := strings.ToLower(err.Error()); strings.Cut(text, ": ")`: true,
		`pattern.MatchString(serverMessage(err))`:                       true,
		`any(1, ready.Message)`:                                         true,
		`if err.Error() == "gone" {}`:                                   true,
		`if ready.Message == "" || ready.Message == before.Message {}`:  false,
		`strings.Cut(ready.Message, "\n")`:                              false,
		`strings.HasPrefix(ready.Reason, "Upgrade")`:                    false,
		`fmt.Println(strings.TrimSpace(err.Error()))`:                   false,
	} {
		functions := functionsIn(t, token.NewFileSet(), "p.go", "package p\nfunc f() {"+body+"}"+helpers)
		if got := findParsing(functions)[functions[0]].IsValid(); got != want {
			t.Errorf("%s: found is %t, want %t", body, got, want)
		}
	}
}
