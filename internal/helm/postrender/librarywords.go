package postrender

import (
	"regexp"
	"strings"
)

// kustomize's errors have no types, and quote the objects that they are about.
// This file is the only place in the package that reads their words.

// excerpt matches the start of the content that kustomize's errors go on to quote. It may be a Secret's.
var excerpt = regexp.MustCompile("(?s)(\n|node contents|map\\[|&?\\{|`|, value:).*")

// brief returns what an error of kustomize says, without the content that it quotes.
func brief(err error) string {
	message := err.Error()
	if strings.Contains(message, "trouble configuring builtin PatchTransformer") {
		return "the patch must be a list of JSON patch operations, or an object with apiVersion, kind and metadata.name"
	}
	return strings.TrimRight(excerpt.ReplaceAllString(message, ""), ":; ")
}
