// Package audit finds the HelmReleases that reach beyond what the policy allows their namespace, and says what would
// let them. It judges from each one's spec and inventory, so it fetches no chart.
package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/validate"
	"github.com/helmrun/helmrun/internal/source"
)

// Report is what a set of HelmReleases needs. Its JSON is promised.
type Report struct {
	// Needs has the first reason of each HelmRelease that needs anything.
	Needs []Need `json:"needs"`
	// Namespaces need trust, and Sources, as Kind/namespace/name, need sharing.
	Namespaces []string `json:"namespaces"`
	Sources    []string `json:"sources"`
	// Commands do all that.
	Commands []string `json:"commands"`
}

// Need is why one HelmRelease is refused.
type Need struct {
	// HelmRelease is namespace/name.
	HelmRelease string `json:"helmRelease"`
	Reason      string `json:"reason"`
}

// Run audits releases under a policy. objects must know the kinds of RBAC and of Flux's sources.
func Run(
	ctx context.Context,
	objects client.Client,
	releases []helmv2.HelmRelease,
	rules policy.Policy,
) (Report, error) {
	role, err := loadRole(ctx, objects, rules)
	if err != nil {
		return Report{}, err
	}
	report := Report{Needs: []Need{}, Namespaces: []string{}, Sources: []string{}, Commands: []string{}}
	reasons, widened := map[string]string{}, rules
	// Trusting a namespace gives its releases the runner's permissions, for which their sources need trust in turn.
	for {
		var namespaces []string
		unshared := map[string]*source.UnsharedError{}
		for i := range releases {
			hr := &releases[i]
			refusal, why := check(ctx, objects, hr, widened, role), ""
			if untrusted, ok := errors.AsType[*policy.UntrustedError](refusal); ok {
				namespaces, why = append(namespaces, untrusted.Namespace), diff.Printable(untrusted.Why)
			} else if private, ok := errors.AsType[*source.UnsharedError](refusal); ok {
				name := private.Kind + "/" + private.Namespace + "/" + private.Name
				unshared[name], why = private, fmt.Sprintf("its source %s has credentials, and is not shared", name)
			}
			if key := client.ObjectKeyFromObject(hr).String(); why != "" && reasons[key] == "" {
				reasons[key] = why
				report.Needs = append(report.Needs, Need{HelmRelease: key, Reason: why})
			}
		}
		if namespaces = slices.DeleteFunc(namespaces, widened.Trusts); len(namespaces) == 0 {
			report.conclude(rules, unshared)
			return report, nil
		}
		report.Namespaces = slices.Compact(slices.Sorted(slices.Values(append(report.Namespaces, namespaces...))))
		widened.TrustedNamespaces = slices.Concat(rules.TrustedNamespaces, report.Namespaces)
	}
}

func (r *Report) conclude(rules policy.Policy, unshared map[string]*source.UnsharedError) {
	for _, name := range slices.Sorted(maps.Keys(unshared)) {
		r.Sources, r.Commands = append(r.Sources, name), append(r.Commands, unshared[name].Command())
	}
	if len(r.Namespaces) > 0 {
		r.Commands = append(r.Commands, rules.TrustCommand(r.Namespaces...))
	}
}

// check returns the first refusal that the policy has for a HelmRelease, or another error, or nil.
func check(ctx context.Context, objects client.Client, hr *helmv2.HelmRelease, rules policy.Policy, role role) error {
	// No trust would help a HelmRelease that is malformed.
	if err := validate.Check(hr); err != nil {
		return err
	}
	for _, target := range releaseref.Targets(hr) {
		if err := rules.CheckRelease(hr, target.Namespace, target.StorageNamespace); err != nil {
			return err
		}
	}
	if rules.Confines(hr) && hr.Status.Inventory != nil {
		for _, entry := range hr.Status.Inventory.Entries {
			object := decide.InventoryRef(entry)
			if object.Namespace != hr.Namespace || !role.covers(objects.RESTMapper(), object) ||
				!role.mayGrant(ctx, objects, object) {
				return rules.Confined(hr, "write "+object.String())
			}
		}
	}
	if err := rules.CheckExpressions(hr); err != nil {
		return err
	}
	return source.CheckAccess(ctx, objects, hr, rules)
}

// Summary says in a line what is needed.
func (r Report) Summary() string {
	var parts []string
	if len(r.Namespaces) > 0 {
		parts = append(parts, "these namespaces need trust: "+strings.Join(r.Namespaces, ", "))
	}
	if len(r.Sources) > 0 {
		parts = append(parts, "these sources need sharing: "+strings.Join(r.Sources, ", "))
	}
	return strings.Join(parts, "; ")
}

// Fix says how to give all that is needed.
func (r Report) Fix() string {
	fix := strings.Join(r.Commands, "\n")
	if len(r.Namespaces) > 0 {
		fix = "Whoever may edit a trusted namespace gets the runner's permissions. Where that is too much, " +
			"give the HelmRelease a spec.serviceAccountName. For the rest:\n" + fix
	}
	return fix
}

// String has the summary, a line for each HelmRelease, and the fix.
func (r Report) String() string {
	lines := []string{r.Summary()}
	for _, need := range r.Needs {
		lines = append(lines, "  "+need.HelmRelease+": "+need.Reason)
	}
	return strings.Join(append(lines, r.Fix()), "\n")
}
