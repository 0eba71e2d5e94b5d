package preview

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// installed is a release on one side of a comparison.
type installed struct {
	target    releaseref.Target
	chartName string
	objects   []object
}

// markData marks the objects that a change drops and that may hold data, and says if it reinstalls the release or
// leaves claims behind. hr is the HelmRelease that the change is made with. after is zero for an uninstall.
func (j *job) markData(d *Difference, hr *helmv2.HelmRelease, before, after installed) {
	why := ""
	if d.Action == diff.Changed {
		why = whyReinstall(hr, before, after)
	}
	rules := protect.RulesFor(hr, policy.Default(), before.target.Namespace)
	forecast := rules.Forecast(j.placed(before), j.placed(after), why != "")
	d.Objects = diff.WithDecisions(d.Objects, forecast.Decisions)
	if d.Reinstall = why != ""; d.Reinstall {
		d.Notes = append(
			d.Notes,
			j.masked(fmt.Sprintf("release %s is uninstalled and installed anew, as %s", before.target, why)),
		)
	}
	for _, claim := range forecast.AtRisk {
		d.DataAtRisk = append(d.DataAtRisk, claim.Kind+"/"+claim.Name)
	}
	if len(d.DataAtRisk) > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("the release stalls as %s if one of these claims is bound, unless the "+
			"annotation %s names it: %s", protect.DataAtRisk, names.StartEmptyAnnotation,
			strings.Join(d.DataAtRisk, ",")))
	}
}

// whyReinstall returns "" for a change that is an upgrade.
func whyReinstall(hr *helmv2.HelmRelease, before, after installed) string {
	inPlace := hr.GetUpgrade().GetChartNameChangeStrategy() == helmv2.ChartNameChangeStrategyInPlaceUpdate
	switch {
	case before.target != after.target:
		return "its name or one of its namespaces changes"
	case before.chartName != after.chartName && !inPlace:
		return "the chart's name changes"
	}
	return ""
}

// placed returns the objects that an action may delete, each in its namespace, and named as the diff names them.
func (j *job) placed(release installed) []*unstructured.Unstructured {
	objects := j.sideOf(release.objects).Objects
	scopes := manifest.ScopesOf(objects)
	for i, original := range objects {
		objects[i] = original.DeepCopy()
		ref := kube.RefOf(original)
		if !scopes.Namespaced(ref.ID().GroupKind) {
			ref.Namespace = ""
		} else if ref.Namespace == "" {
			ref.Namespace = release.target.Namespace
		}
		objects[i].SetNamespace(j.masked(diff.Untag(ref.Namespace)))
		objects[i].SetName(j.masked(diff.Untag(ref.Name)))
	}
	return objects
}

// chartName is that of a job's chart, without its version.
func (j *job) chartName() string {
	name, _, _ := strings.Cut(j.chart.name, "@")
	return name
}

// sparesData says whether the change drops nothing that may hold data, and leaves no claim behind.
func (d *Difference) sparesData() bool {
	return len(d.DataAtRisk) == 0 && !slices.ContainsFunc(d.Objects, func(c diff.Change) bool {
		return c.Protection != nil && c.Protection.Outcome != protect.Leave
	})
}
