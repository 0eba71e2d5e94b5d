package manual_test

import (
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/helmrun/helmrun/hack/gen/docs/reference"
	"github.com/helmrun/helmrun/internal/testing/manual"
)

// nameSet holds whole names.
type nameSet map[string]bool

// has reports whether the set holds name, in which a final * stands for any ending.
func (s nameSet) has(name string) bool {
	prefix, isPattern := strings.CutSuffix(name, "*")
	if !isPattern {
		return s[name]
	}
	for known := range s {
		if strings.HasPrefix(known, prefix) {
			return true
		}
	}
	return false
}

func (s nameSet) addMatches(pattern *regexp.Regexp, text string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		s[match[1]] = true
	}
}

func (s nameSet) addStringLiterals(source string) {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for _, kind, text := tokens.Scan(); kind != token.EOF; _, kind, text = tokens.Scan() {
		if kind == token.STRING {
			s[must(strconv.Unquote(text))] = true
		}
	}
}

var (
	// productName matches a label, an annotation, a metric or an alert. In KIND.helmrun.dev/NAME it matches nothing.
	productName = regexp.MustCompile(`(?:^|[^\w.])(helmrun\.dev/[\w*-]+|helmrun_[a-z*][\w*]*|Helmrun[A-Z][\w*]*)`)
	apiVersion  = regexp.MustCompile(`^helmrun\.dev/v\d`)
	productCode = regexp.MustCompile(`^(api|cmd|internal|steps)/.*\.go$`)
	testCode    = regexp.MustCompile(`^internal/testing/|_test\.go$`)
	alertRule   = regexp.MustCompile(`(?m)^\s*- alert: (\w+)$`)
)

// declaredNames holds the product's string literals and its alerts. A mention in a comment or a message is neither.
var declaredNames = sync.OnceValue(func() nameSet {
	names := nameSet{}
	for _, file := range files() {
		if productCode.MatchString(file) && !testCode.MatchString(file) {
			names.addStringLiterals(read(file))
		}
	}
	names.addMatches(alertRule, read("deploy/helmrun/monitoring/alerts.yaml"))
	return names
})

func undeclaredNames(page manual.Page) (unknown []string) {
	for _, match := range productName.FindAllStringSubmatch(strings.Join(page.Code, " "), -1) {
		if name := match[1]; !apiVersion.MatchString(name) && !declaredNames().has(name) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

func TestAnnotationsMetricsAndAlertsExist(t *testing.T) {
	for _, page := range pages() {
		for _, name := range undeclaredNames(page) {
			t.Errorf("%s names %s, which is no alert, and no whole string in the product's code", page.Path, name)
		}
	}
}

var (
	loneFlag   = regexp.MustCompile(`^(--[a-z][\w-]*)($|[ =])`)
	chartValue = regexp.MustCompile(
		`^((?:controller|runner|policy|cleanup|limits|monitoring|proxy|crds|rbac|ui)\.[a-zA-Z.]+)($|:)`,
	)
	// referenceRow matches the flag or the value that a row of the reference is about.
	referenceRow = regexp.MustCompile("(?m)^\\| `(?:-\\w, )?([\\w.-]+)")
	// aboutOtherFlags are the pages that quote the flags of Flux or Helm.
	aboutOtherFlags = []string{"docs/flux.md", "docs/reference/tasks.md", "docs/reference/performance.md"}
)

var listedNames = sync.OnceValue(func() nameSet {
	names := nameSet{}
	for _, page := range reference.Pages() {
		names.addMatches(referenceRow, read(path.Join(reference.Dir, page+".md")))
	}
	return names
})

func unlistedNames(page manual.Page) (unknown []string) {
	aboutOurFlags := isWrittenDoc(page.Path) && !slices.Contains(aboutOtherFlags, page.Path)
	for _, code := range page.Code {
		match := chartValue.FindStringSubmatch(code)
		if match == nil && aboutOurFlags {
			match = loneFlag.FindStringSubmatch(code)
		}
		if match != nil && path.Ext(match[1]) != ".yaml" && !listedNames().has(match[1]) {
			unknown = append(unknown, match[1])
		}
	}
	return unknown
}

func TestFlagsAndValuesInSentencesAreInTheReference(t *testing.T) {
	for _, page := range pages() {
		for _, name := range unlistedNames(page) {
			t.Errorf("%s names %s, which has no row in %s. Correct it, or run `make generate-docs`",
				page.Path, name, reference.Dir)
		}
	}
}

func TestAWrongNameIsFound(t *testing.T) {
	for code, want := range map[string][]string{
		"helmrun.dev/verify-keyring: keys":    nil,
		"helmrun.dev/verify-*":                nil,
		"apiVersion: helmrun.dev/v1alpha1":    nil,
		"helmreleaseset.helmrun.dev/web":      nil,
		"sum(helmrun_runs_live)":              nil,
		"HelmrunReleaseStalled":               nil,
		"--max-runs=3":                        nil,
		"--namespace":                         nil,
		"controller.maxRuns: 3":               nil,
		"helmrun.dev/keyring":                 {"helmrun.dev/keyring"},
		"helmrun.dev/verify":                  {"helmrun.dev/verify"},
		"helmrun.dev/text":                    {"helmrun.dev/text"},
		"helmrun.dev/verify-keyring2":         {"helmrun.dev/verify-keyring2"},
		"helmrun.dev/sign-*":                  {"helmrun.dev/sign-*"},
		"helmrun_live":                        {"helmrun_live"},
		"helmrun_runs_live / helmrun_runs":    {"helmrun_runs"},
		"HelmrunRelease":                      {"HelmrunRelease"},
		"--max":                               {"--max"},
		"--runs=3":                            {"--runs"},
		"controller.max: 3":                   {"controller.max"},
		"policy.kubeConfig.allowCrossNetwork": {"policy.kubeConfig.allowCrossNetwork"},
	} {
		page := manual.Parse("docs/architecture.md", []byte("Use `"+code+"` here."))
		if got := append(undeclaredNames(page), unlistedNames(page)...); !slices.Equal(got, want) {
			t.Errorf("in `%s`, the unknown names are %q, want %q", code, got, want)
		}
	}
}
