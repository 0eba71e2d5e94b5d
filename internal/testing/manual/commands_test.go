package manual_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// script is what a piece of shell would do, as far as can be told without running it.
type script struct {
	commands [][]string
	// documents are its here-documents.
	documents []string
}

func parseScript(text string) (s script, err error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), "")
	if err != nil {
		return s, err
	}
	config := &expand.Config{
		Env:      expand.FuncEnviron(func(name string) string { return map[bool]string{true: "x"}[name != "IFS"] }),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(w, "x"); return err },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words, failed := expand.Fields(config, call.Args...)
			s.commands, err = append(s.commands, words), errors.Join(err, failed)
		} else if redirect, ok := node.(*syntax.Redirect); ok && redirect.Hdoc != nil {
			document, failed := expand.Document(config, redirect.Hdoc)
			s.documents, err = append(s.documents, document), errors.Join(err, failed)
		}
		return true
	})
	return s, err
}

// What no test runs is held at least to this, and what only the sandbox runs fails here sooner.
func TestCommandsInBlocksAreWellFormed(t *testing.T) {
	t.Parallel()
	clients := map[string]toolbox.Program{"kubectl": toolbox.Kubectl, "helm": toolbox.Helm4, "cosign": toolbox.Cosign3}
	for _, block := range blocks() {
		text, _ := block.Split()
		parsed, err := parseScript(text)
		if err != nil {
			t.Errorf("%s: %v", block, err)
			continue
		}
		for _, words := range parsed.commands {
			err := checkCommand(words, true)
			if client, ok := clients[words[0]]; ok && block.NotRun != "" {
				err = errors.Join(err, askForHelp(t, client, words[1:]))
			}
			if err != nil {
				t.Errorf("%s: %s: %v", block, strings.Join(words, " "), err)
			}
		}
	}
}

var quoted = regexp.MustCompile(`"[^"]*"`)

func TestCommandsAndPathsInSentencesExist(t *testing.T) {
	t.Parallel()
	for _, page := range pages() {
		for _, code := range page.Code {
			if words := strings.Fields(quoted.ReplaceAllString(code, "x")); len(words) > 0 {
				if err := checkCommand(words, false); err != nil {
					t.Errorf("%s: `%s`: %v", page.Path, code, err)
				}
			}
		}
	}
}

func TestTheChecksOfCommandsRefuse(t *testing.T) {
	for line, want := range map[string]string{
		"helmrun stats":                                 "unknown command",
		"bin/helmrun status --wide":                     "unknown flag",
		"helmrun rollback web --timeout=soon":           "invalid argument",
		"helmrun suspend":                               "takes the name",
		"x=$(make -s nothing)":                          "no target nothing",
		"make demo BEAR=1":                              "no variable BEAR",
		"go test ./internal/nothing":                    "no internal/nothing",
		"go -C test test ./chaos -run TestNothing/a":    "matches nothing",
		"go test ./internal/source -bench 'Large|Tiny'": "matches nothing",
		"kubectl apply -f examples/nothing.yaml":        "no examples/nothing.yaml",
	} {
		var err error
		for _, words := range must(parseScript(line)).commands {
			err = errors.Join(err, checkCommand(words, true))
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
	if askForHelp(t, toolbox.Kubectl, []string{"get", "pods", "--wide"}) == nil {
		t.Error("kubectl took a flag that it lacks")
	}
}

// checkCommand takes a whole command of a block, or else the part of one that a sentence quotes.
func checkCommand(words []string, whole bool) error {
	var err error
	switch args := words[1:]; {
	case len(args) == 0:
	case path.Base(words[0]) == "helmrun":
		err = checkHelmrun(args, whole)
	case words[0] == "make":
		err = checkMake(args)
	case words[0] == "go":
		return checkGo(args)
	}
	for _, word := range words {
		err = errors.Join(err, checkPath(word))
	}
	return err
}

var (
	plainPath = regexp.MustCompile(
		`^(api|catalog|cmd|deploy|docs|examples|images|internal|pipelines|steps|tasks|test)/[\w./-]*$`,
	)
	// placeholder matches NAME in a path, and Go's "...".
	placeholder = regexp.MustCompile(`[A-Z]{3}|\.\.\.`)
)

func checkPath(word string) error {
	if !plainPath.MatchString(word) || placeholder.MatchString(word) || strings.HasPrefix(word, exampleStep) {
		return nil
	}
	if _, err := fs.Stat(checkout(), path.Clean(word)); err != nil {
		return fmt.Errorf("there is no %s", word)
	}
	return nil
}

func checkHelmrun(args []string, whole bool) error {
	root := cli.Command()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	if !whole {
		return hasFlags(command, rest)
	}
	if err := command.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(
		command.ValidateArgs(command.Flags().Args()),
		command.ValidateRequiredFlags(),
		command.ValidateFlagGroups(),
	)
}

func hasFlags(command *cobra.Command, args []string) error {
	for _, arg := range args {
		name, _, _ := strings.Cut(strings.Trim(arg, "()[]"), "=")
		if long, ok := strings.CutPrefix(name, "--"); ok && command.Flag(long) == nil {
			return fmt.Errorf("unknown flag: %s", name)
		}
	}
	return nil
}

var makefiles = sync.OnceValue(func() (all string) {
	for _, name := range files() {
		if name == "Makefile" || path.Ext(name) == ".mk" {
			all += read(name)
		}
	}
	return all
})

func checkMake(args []string) error {
	for _, arg := range args {
		variable, _, assigns := strings.Cut(arg, "=")
		switch {
		case strings.HasPrefix(arg, "-"):
		case assigns && !strings.Contains(makefiles(), "$("+variable+")"):
			return fmt.Errorf("the Makefile has no variable %s", variable)
		case !assigns && !strings.Contains(makefiles(), "\n"+arg+":"):
			return fmt.Errorf("the Makefile has no target %s", arg)
		}
	}
	return nil
}

func checkGo(args []string) error {
	module, pkg := ".", ""
	if args[0] == "-C" {
		module = args[1]
	}
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "./") }); i >= 0 {
		pkg = path.Join(module, strings.TrimSuffix(args[i], "..."))
	}
	err := checkPath(pkg)
	for i, arg := range args[:len(args)-1] {
		pattern, _, _ := strings.Cut(args[i+1], "/")
		if (arg == "-run" || arg == "-bench" || arg == "-fuzz") && pattern != "^$" {
			for one := range strings.SplitSeq(pattern, "|") {
				err = errors.Join(err, matchesATest(pkg, regexp.MustCompile(one)))
			}
		}
	}
	return err
}

func matchesATest(pkg string, pattern *regexp.Regexp) error {
	for name, where := range testFiles() {
		if pattern.MatchString(name) &&
			slices.ContainsFunc(where, func(file string) bool { return strings.HasPrefix(file, pkg+"/") }) {
			return nil
		}
	}
	return fmt.Errorf("%s matches nothing in %s", pattern, pkg)
}

// askForHelp has a real client parse its flags. With --help, it then does nothing.
func askForHelp(t *testing.T, client toolbox.Program, args []string) error {
	if i := slices.Index(args, "--"); i >= 0 {
		args = args[:i]
	}
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, client), append(slices.Clone(args), "--help")...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
