// Package mirror rewrites the URLs of sources, so that they are read from somewhere else.
package mirror

import (
	"errors"
	"strings"
	"unicode"
)

// Mirror says that what is under From is to be read under To. Without a scheme, From matches any, and To keeps it.
type Mirror struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// CheckShared says what is wrong with a mirror that others may read, as in the policy. Its errors quote nothing.
func (m Mirror) CheckShared() error {
	from, to := split(m.From), split(m.To)
	switch {
	case from.host == "" || to.host == "" || strings.ContainsFunc(m.From+m.To, unicode.IsSpace):
		return errors.New(
			"must have the addresses from and to, such as oci://ghcr.io and oci://registry.example.com/ghcr",
		)
	case strings.Contains(from.user+to.user, ":"):
		return errors.New("has a password, which every run would be given: leave it out")
	}
	return nil
}

// List is a set of mirrors, and the value of a repeatable flag.
type List []Mirror

// Set adds FROM=TO. Its errors quote nothing, as a URL may hold a password.
func (l *List) Set(text string) error {
	from, to, _ := strings.Cut(text, "=")
	m := Mirror{From: strings.TrimSpace(from), To: strings.TrimSpace(to)}
	if split(m.From).host == "" || split(m.To).host == "" {
		return errors.New("it must be FROM=TO with two addresses, such as oci://ghcr.io=oci://localhost:5000")
	}
	*l = append(*l, m)
	return nil
}

func (l *List) String() string { return "" }

// Type names the flag's value in help.
func (l *List) Type() string { return "FROM=TO" }

// Rewrite applies the mirror with the longest prefix of a URL. A prefix ends where a host or a path's element does.
// moved says that the host or port is now another, for which the URL's credentials were not meant.
func (l List) Rewrite(url string) (rewritten string, moved bool) {
	if len(l) == 0 {
		return url, false
	}
	original, best := split(strings.TrimSpace(url)), -1
	rewritten = url
	for _, m := range l {
		from, to := split(m.From), split(m.To)
		rest, ok := original.under(from)
		if length := 2*len(from.path) + min(len(from.scheme), 1); ok && length >= best {
			best, moved = length, !strings.EqualFold(to.host, original.host)
			if to.scheme == "" {
				to.scheme = original.scheme
			}
			// A password must not fall back to plain HTTP either.
			if moved = moved || to.scheme != original.scheme; !moved && to.user == "" {
				to.user = original.user
			}
			rewritten = to.scheme + to.user + to.host + strings.TrimRight(to.path, "/") + rest
		}
	}
	return rewritten, moved
}

// Serves says whether a URL is already that of a mirror.
func (l List) Serves(url string) bool {
	for _, m := range l {
		if _, ok := split(url).under(split(m.To)); ok {
			return true
		}
	}
	return false
}

// address is a URL in parts that add up to it. The path includes any query.
type address struct{ scheme, user, host, path string }

func split(url string) (a address) {
	if scheme, rest, ok := strings.Cut(url, "://"); ok {
		a.scheme, url = scheme+"://", rest
	}
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		url, a.path = url[:end], url[end:]
	}
	at := strings.LastIndex(url, "@") + 1
	a.user, a.host = url[:at], url[at:]
	return a
}

func (a address) under(prefix address) (rest string, ok bool) {
	if prefix.scheme != "" && !strings.EqualFold(prefix.scheme, a.scheme) || !strings.EqualFold(prefix.host, a.host) {
		return "", false
	}
	rest, ok = strings.CutPrefix(a.path, strings.TrimRight(prefix.path, "/"))
	if ok && rest == ".git" {
		return "", true
	}
	return rest, ok && (rest == "" || strings.ContainsAny(rest[:1], "/?#"))
}
