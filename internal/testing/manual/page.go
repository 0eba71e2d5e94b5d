// Package manual reads the project's Markdown, so that tests can run its examples. CONTRIBUTING.md has the rules.
package manual

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is what can be checked in a Markdown file.
type Page struct {
	// Path is from the top of the checkout.
	Path   string
	Blocks []Block
	// Links holds the destinations of links and images, and Code the spans of inline code.
	Links, Code []string
	// Anchors are the headings', as GitHub makes them.
	Anchors map[string]bool
}

// Block is a block of code or output.
type Block struct {
	Page     string
	Line     int
	Language string
	Text     string
	// RunBy names a test, and NotRun says why there is none. Each comes from a comment above the block.
	RunBy, NotRun string
}

func (b Block) String() string { return fmt.Sprintf("%s:%d", b.Page, b.Line) }

// Files lists a checkout's files, but for hidden ones, tests' data and what is built.
func Files(checkout fs.FS) (files []string, err error) {
	err = fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case !entry.IsDir():
			files = append(files, name)
		case name == "bin" || name == "dist" || entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return nil
	})
	return files, err
}

// Read returns every page of a checkout.
func Read(checkout fs.FS) ([]Page, error) {
	files, err := Files(checkout)
	if err != nil {
		return nil, err
	}
	var pages []Page
	for _, name := range files {
		if path.Ext(name) != ".md" {
			continue
		}
		source, err := fs.ReadFile(checkout, name)
		if err != nil {
			return nil, err
		}
		pages = append(pages, Parse(name, source))
	}
	return pages, nil
}

// Parse reads one page.
func Parse(name string, source []byte) Page {
	page := Page{Path: name, Anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	// The walk fails only if this function does.
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			page.add(node, source)
		}
		return ast.WalkContinue, nil
	})
	return page
}

var (
	mark        = regexp.MustCompile(`(?s)^\s*<!-- (run by|not run): (.+?) -->`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p *Page) add(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.Link:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.Image:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.CodeSpan:
		p.Code = append(p.Code, plain(node, source))
	case *ast.Heading:
		first := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(plain(node, source)), ""), " ", "-")
		anchor := first
		for i := 1; p.Anchors[anchor]; i++ {
			anchor = fmt.Sprintf("%s-%d", first, i)
		}
		p.Anchors[anchor] = true
	case *ast.FencedCodeBlock:
		p.addBlock(node, string(node.Language(source)), source)
	case *ast.CodeBlock:
		p.addBlock(node, "", source)
	}
}

func (p *Page) addBlock(node ast.Node, language string, source []byte) {
	block := Block{Page: p.Path, Language: language, Text: string(node.Lines().Value(source))}
	if node.Lines().Len() > 0 {
		block.Line = bytes.Count(source[:node.Lines().At(0).Start], []byte("\n"))
	}
	if comment, ok := node.PreviousSibling().(*ast.HTMLBlock); ok {
		switch found := mark.FindSubmatch(html(comment, source)); {
		case found == nil:
		case string(found[1]) == "run by":
			block.RunBy = string(found[2])
		default:
			block.NotRun = string(found[2])
		}
	}
	p.Blocks = append(p.Blocks, block)
}

// plain returns a node's text without its markup, on one line.
func plain(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += plain(child, source)
	}
	return all
}

// html returns a block's text. The parser keeps apart the line that closes one of several lines.
func html(block *ast.HTMLBlock, source []byte) []byte {
	if !block.HasClosure() {
		return block.Lines().Value(source)
	}
	return append(block.Lines().Value(source), block.ClosureLine.Value(source)...)
}
