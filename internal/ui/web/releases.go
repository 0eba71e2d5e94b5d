package web

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

const (
	pageSize = 100
	// attentionKey, as the state in a URL, stands for all that need attention.
	attentionKey = "attention"
)

type releaseList struct {
	filter
	// Namespaces are those to choose from. Unless Everywhere is set, there may be others.
	Namespaces []string
	Everywhere bool
	// Total counts all in the chosen namespaces, and Urgent those of them that need attention.
	Total, Urgent int
	Chips         []chip
	Groups        []rowGroup
	Pages         paging
	Forbidden     *problem
}

// filter is kept in the URL.
type filter struct{ Search, Namespace, State string }

func (f filter) url(page int) string {
	number := ""
	if page > 1 {
		number = strconv.Itoa(page)
	}
	return withQuery("/", "q", f.Search, "namespace", f.Namespace, "state", f.State, "page", number)
}

// chip is a link that filters by a state.
type chip struct {
	badge
	Key, URL string
	Count    int
	Chosen   bool
}

type rowGroup struct {
	Key, Title string
	Rows       []releaseRow
}

type releaseRow struct {
	describe.Release
	States   []*state
	Deployed time.Time

	hr   *helmv2.HelmRelease
	rank int
}

type paging struct {
	First, Last, Total int
	Previous, Next     string
}

func rowOf(hr *helmv2.HelmRelease) releaseRow {
	row := releaseRow{Release: describe.Brief(hr), hr: hr}
	row.States = statesOf(hr, row.Release)
	row.rank = slices.Index(states, row.States[0])
	if latest := hr.Status.History.Latest(); latest != nil {
		row.Deployed = latest.LastDeployed.Time
	} else if inline := releaseref.InlineSource(&hr.Spec); inline != nil {
		row.Chart = path.Base(inline.URL)
	} else if hr.Spec.Chart != nil {
		row.Chart = hr.Spec.Chart.Spec.Chart
	}
	return row
}

// Note says in a line what is the matter, if anything is.
func (r releaseRow) Note() string {
	a := answerFor(r.hr, r.Release, r.States[0])
	if r.States[0].NeedsAttention {
		return a.What + " " + capitalize(console.FirstLine(a.Evidence))
	}
	return capitalize(console.FirstLine(a.Evidence))
}

// matches says whether each word is in the release's namespace, name, chart or version.
func (r releaseRow) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(r.Namespace + "/" + r.Name + " " + r.Chart + "@" + r.ChartVersion)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (r releaseRow) isIn(key string) bool {
	return key == "" || key == attentionKey && r.States[0].NeedsAttention ||
		slices.ContainsFunc(r.States, func(s *state) bool { return s.Key == key })
}

func listReleases(v *visit) (view, error) {
	visible, err := v.sight(watches.Releases)
	if err != nil {
		return view{}, err
	}
	list := &releaseList{
		filter:     filter{Search: v.query("q"), Namespace: v.query("namespace"), State: v.query("state")},
		Namespaces: visible.namespaces,
		Everywhere: visible.everywhere,
	}
	if !visible.covers(list.Namespace) && (list.Namespace != "" || len(visible.namespaces) == 0) {
		list.Forbidden = v.forbiddenList("releases", watches.Releases, list.Namespace)
	}
	var rows []releaseRow
	words := strings.Fields(strings.ToLower(list.Search))
	chosen := visible.namespaces
	if list.Namespace != "" {
		chosen = []string{list.Namespace}
	}
	for _, hr := range objectsIn[*helmv2.HelmRelease](visible, chosen...) {
		row := rowOf(hr)
		if list.Total++; row.isIn(attentionKey) {
			list.Urgent++
		}
		if row.matches(words) {
			rows = append(rows, row)
		}
	}
	list.addChips(rows)
	rows = slices.DeleteFunc(rows, func(row releaseRow) bool { return !row.isIn(list.State) })
	slices.SortFunc(rows, func(a, b releaseRow) int {
		return cmp.Or(a.rank-b.rank, strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	list.addPage(rows, v.number("page"))
	title := "Releases"
	if list.Urgent > 0 {
		title = fmt.Sprintf("(%d) Releases", list.Urgent)
	}
	return view{Template: "releases", Title: title, Body: list}, nil
}

// forbiddenList explains a list of which the visitor may see nothing, in one namespace or in any.
func (v *visit) forbiddenList(what string, kind *watches.Kind, namespace string) *problem {
	missing := listing(kind, namespace)
	missing.Verb = "list and watch"
	if namespace != "" {
		return v.forbidden("You may not see the "+what+" in that namespace", missing)
	}
	return v.forbidden("No namespace was found with "+what+" that you may see", missing)
}

// addChips has one for all rows, and one for each state that has any, or is chosen.
func (l *releaseList) addChips(rows []releaseRow) {
	add := func(key string, shown badge) {
		c := chip{badge: shown, Key: key, Chosen: key == l.State}
		for _, row := range rows {
			if row.isIn(key) {
				c.Count++
			}
		}
		if c.Count > 0 || c.Chosen || key == "" {
			c.URL = filter{l.Search, l.Namespace, key}.url(1)
			l.Chips = append(l.Chips, c)
		}
	}
	add("", badge{Label: "All"})
	add(attentionKey, badge{Label: "Needs attention"})
	for _, s := range states {
		add(s.Key, s.badge)
	}
}

func (l *releaseList) addPage(rows []releaseRow, page int) {
	pages := max((len(rows)+pageSize-1)/pageSize, 1)
	page = min(max(page, 1), pages)
	start, end := (page-1)*pageSize, min(page*pageSize, len(rows))
	l.Pages = paging{First: start + 1, Last: end, Total: len(rows)}
	if page > 1 {
		l.Pages.Previous = l.url(page - 1)
	}
	if page < pages {
		l.Pages.Next = l.url(page + 1)
	}
	urgent, rest := rowGroup{Key: attentionKey, Title: "Needs attention"}, rowGroup{Key: "rest"}
	for _, row := range rows[start:end] {
		if row.isIn(attentionKey) {
			urgent.Rows, rest.Title = append(urgent.Rows, row), "The rest"
		} else {
			rest.Rows = append(rest.Rows, row)
		}
	}
	l.Groups = slices.DeleteFunc([]rowGroup{urgent, rest}, func(g rowGroup) bool { return len(g.Rows) == 0 })
}
