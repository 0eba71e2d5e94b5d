package conventions

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parsers matches the calls that take a text apart or search it: those of strings and fmt, and the methods of a Regexp
// or a Replacer.
var parsers = regexp.MustCompile(`^(` +
	`(strings|bytes)\.(Contains|Count|Cut|EqualFold|Has|Index|LastIndex|Replace|Split|TrimPrefix|TrimSuffix)\w*|` +
	`fmt\.Sscan\w*|regexp\.Match\w*|` +
	`\w*\.(MatchString|Find(All)?String\w*|ReplaceAll\w*String\w*|Replace))$`)

// maskers search a text only to take secrets out of it.
var maskers = []string{"decoy.MaskAllButTemplates", "transport.Scrub"}

// function is one of the product's, with the file that it is in.
type function struct {
	*ast.FuncDecl
	file, pkg string
}

// parameter is a function's, by the name under which other packages call that.
type parameter struct {
	function string
	index    int
}

// findParsing returns where each function parses a message or an error's text, itself or through a helper.
// It goes by names and not by types, so it needs no build. Helpers that are methods are not followed.
func findParsing(functions []function) map[function]token.Pos {
	parsed := map[parameter]bool{}
	for known := -1; known < len(parsed); {
		known = len(parsed)
		for _, f := range functions {
			for i, name := range f.textParameters() {
				isParameter := func(e ast.Expr) bool { return isIdent(e, name) }
				helper := f.pkg + "." + f.Name.Name
				if f.Recv == nil && !slices.Contains(maskers, helper) && f.parses(isParameter, parsed).IsValid() {
					parsed[parameter{helper, i}] = true
				}
			}
		}
	}
	found := map[function]token.Pos{}
	for _, f := range functions {
		if at := f.parses(isMessage, parsed); at.IsValid() {
			found[f] = at
		}
	}
	return found
}

// textParameters returns the names of the parameters of type string, by their index.
func (f function) textParameters() map[int]string {
	names, index := map[int]string{}, 0
	for _, field := range f.Type.Params.List {
		for _, name := range field.Names {
			if isIdent(field.Type, "string") {
				names[index] = name.Name
			}
			index++
		}
	}
	return names
}

// isMessage matches x.Error(), the fields Message and Detail, and a call of any function whose name ends in Message.
func isMessage(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		return strings.EqualFold(e.Sel.Name, "Message") || strings.EqualFold(e.Sel.Name, "Detail")
	case *ast.CallExpr:
		name := types.ExprString(e.Fun)
		return strings.HasSuffix(name, "Message") || strings.HasSuffix(name, ".Error") && len(e.Args) == 0
	}
	return false
}

// parses returns the first place where the function parses a text that isSource matches, or a variable that has it.
func (f function) parses(isSource func(ast.Expr) bool, parsed map[parameter]bool) (at token.Pos) {
	variables := map[string]bool{}
	var isText func(ast.Expr) bool
	isText = func(e ast.Expr) bool {
		switch e := e.(type) {
		case *ast.Ident:
			return variables[e.Name] || isSource(e)
		case *ast.CallExpr:
			// Such as strings.ToLower.
			return isSource(e) || strings.HasPrefix(f.callee(e), "strings.") && slices.ContainsFunc(e.Args, isText)
		}
		return isSource(e)
	}
	for node := range ast.Preorder(f.Body) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for i, value := range node.Rhs {
				if variable, ok := node.Lhs[i].(*ast.Ident); ok && isText(value) {
					variables[variable.Name] = true
				}
			}
		case *ast.BinaryExpr:
			compares := node.Op == token.EQL || node.Op == token.NEQ
			if compares && isMessage(node.X) && isText(node.X) && hasWords(node.Y) {
				return node.Pos()
			}
		case *ast.CallExpr:
			callee := f.callee(node)
			// Breaking a message into lines is layout.
			isParser := parsers.MatchString(callee) && !slices.ContainsFunc(node.Args, isNewline)
			for i, arg := range node.Args {
				if isText(arg) && (isParser || parsed[parameter{callee, i}]) {
					return node.Pos()
				}
			}
		}
	}
	return token.NoPos
}

// callee names what is called as PACKAGE.NAME or VARIABLE.NAME, or as .NAME for a method of any other expression.
func (f function) callee(call *ast.CallExpr) string {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		return f.pkg + "." + fun.Name
	case *ast.SelectorExpr:
		if receiver, ok := fun.X.(*ast.Ident); ok {
			return fmt.Sprint(receiver.Name, ".", fun.Sel.Name)
		}
		return "." + fun.Sel.Name
	}
	return ""
}

func isIdent(e ast.Expr, name string) bool {
	ident, ok := e.(*ast.Ident)
	return ok && ident.Name == name
}

func stringLiteral(e ast.Expr) string {
	if literal, ok := e.(*ast.BasicLit); ok {
		text, _ := strconv.Unquote(literal.Value)
		return text
	}
	return ""
}

func hasWords(e ast.Expr) bool { return strings.TrimSpace(stringLiteral(e)) != "" }

func isNewline(e ast.Expr) bool { return stringLiteral(e) == "\n" }
