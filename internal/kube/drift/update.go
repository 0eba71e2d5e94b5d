package drift

import (
	"slices"

	"github.com/helmrun/helmrun/internal/kube"
)

// Influence is a set of the things that decide whether an object has drifted, besides the object and its manifest.
type Influence uint8

// The influences.
const (
	// Admission has judged a dry run.
	Admission Influence = 1 << iota
	// Autoscalers were looked for, since the replicas differ.
	Autoscalers
)

// admissionKinds configure admission, in whichever version the cluster serves them.
var admissionKinds = []string{
	"MutatingWebhookConfiguration", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	"ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// Influenced is an object whose comparison has rested on something else.
type Influenced struct {
	Ref
	By Influence
}

// Kinds returns the kinds in which any change calls for a new comparison of the object. They have no name.
func (i Influenced) Kinds() []kube.Ref {
	var kinds []kube.Ref
	if i.By&Admission != 0 {
		for _, kind := range admissionKinds {
			kinds = append(kinds, kube.Ref{APIVersion: "admissionregistration.k8s.io/", Kind: kind})
		}
	}
	if i.By&Autoscalers != 0 {
		for _, kind := range autoscalerKinds {
			apiVersion := kind.GroupVersion().String()
			kinds = append(kinds, kube.Ref{APIVersion: apiVersion, Kind: kind.Kind, Namespace: i.Namespace})
		}
	}
	return kinds
}

// Update returns the report with a later one laid over it, which has compared only some objects, or all if only is nil.
// The result is fit to be kept: it has no values, and nothing about an object that simply matches its manifest.
func (r Report) Update(later Report, only map[kube.ID]bool) Report {
	outdated := func(ref Ref) bool { return only == nil || only[ref.ID()] }
	updated := Report{
		Revision:   later.Revision,
		Objects:    replace(r.Objects, later.Objects, func(o Object) bool { return outdated(o.Ref) }),
		Unchecked:  replace(r.Unchecked, later.Unchecked, func(u Unchecked) bool { return outdated(u.Ref) }),
		Influenced: replace(r.Influenced, later.Influenced, func(i Influenced) bool { return outdated(i.Ref) }),
		Dropped:    replace(r.Dropped, later.Dropped, outdated),
	}
	for i, object := range updated.Objects {
		fields := slices.Clone(object.Fields)
		for j := range fields {
			fields[j].Hidden, fields[j].Want, fields[j].Live = true, nil, nil
		}
		updated.Objects[i].Fields = fields
	}
	updated.sort()
	return updated
}

func replace[T any](earlier, later []T, outdated func(T) bool) []T {
	return slices.Concat(slices.DeleteFunc(slices.Clone(earlier), outdated), later)
}
