package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed assets
	assetFiles embed.FS
)

// frame is what every page has around its view.
type frame struct {
	view
	// Section is the first element of the path, which the navigation marks.
	Section  string
	User     string
	SignedIn bool
	ReadOnly bool
	// Unlocked says that the URL has the right token.
	Unlocked bool
	Notice   string
	// Live says that page.js keeps the page up to date, beginning with Version.
	Live    bool
	Version string
}

// notices confirm an action on the page that follows it. A link can only choose among them.
var notices = map[string]string{
	"reconcile": "The controller was asked to reconcile.",
	"retry":     "The controller was asked to try again.",
	"suspend":   "The suspension was saved.",
	"resume":    "The controller was asked to resume.",
	"rollback":  "The controller was asked to roll back.",
}

const noticeField = "asked"

func (v *visit) frame(shown view) frame {
	section, _, _ := strings.Cut(strings.TrimPrefix(v.request.URL.Path, "/"), "/")
	return frame{
		view:     shown,
		Section:  section,
		User:     v.Name,
		SignedIn: v.signedIn,
		ReadOnly: v.server.ReadOnly,
		Unlocked: v.hasToken(v.query(tokenField)),
		Notice:   notices[v.query(noticeField)],
	}
}

func (f frame) write(w http.ResponseWriter, status int) {
	var html bytes.Buffer
	if err := templates()[f.Template].ExecuteTemplate(&html, "layout", f); err != nil {
		http.Error(w, "helmrun could not draw this page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w)
}

// templates has one for each page, by its file's name. Each has all of the folder parts, and defines "main".
var templates = sync.OnceValue(func() map[string]*template.Template {
	parts := template.Must(template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "templates/parts/*.html"))
	// The pattern is well formed.
	files, _ := fs.Glob(templateFiles, "templates/*.html")
	pages := map[string]*template.Template{}
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ".html")
		pages[name] = template.Must(template.Must(parts.Clone()).ParseFS(templateFiles, file))
	}
	return pages
})

// assetDigest changes with any asset, so a browser may keep those for ever.
var assetDigest = sync.OnceValue(func() string {
	digest := sha256.New()
	// Embedded files can always be read.
	files, _ := fs.Glob(assetFiles, "assets/*")
	for _, file := range files {
		content, _ := assetFiles.ReadFile(file)
		digest.Write(content)
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
})

func assetURL(name string) string { return "/assets/" + name + "?v=" + assetDigest() }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, assetFiles, "assets/"+r.PathValue("file"))
}
