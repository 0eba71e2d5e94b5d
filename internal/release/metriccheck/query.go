package metriccheck

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

// Subject is what a query's variables stand for.
type Subject struct {
	// Namespace and Release are the Helm release's, which are what its pods are labelled with.
	Namespace, Release string
	// Cluster is empty outside a HelmReleaseSet.
	Cluster string
}

// SubjectOf describes hr's release.
func SubjectOf(hr *helmv2.HelmRelease) Subject {
	target := releaseref.TargetOf(hr)
	return Subject{Namespace: target.Namespace, Release: target.Name, Cluster: hr.Labels[v1alpha1.ClusterLabel]}
}

// variable matches $name and ${name}, but not the $1 of label_replace.
var variable = regexp.MustCompile(`\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}`)

// expand puts the subject into a query. A variable that stayed in it would match no series,
// which "or vector(0)" would turn into a pass. So each must have a value.
func (s Subject) expand(query string) (string, error) {
	switch query = strings.TrimSpace(query); {
	case query == "":
		return "", errors.New("prometheus.query is empty")
	case len(query) > maxQuery:
		return "", fmt.Errorf("prometheus.query is longer than %d bytes. Move a part of it to a recording rule",
			maxQuery)
	}
	values := map[string]string{"namespace": s.Namespace, "release": s.Release, "cluster": s.Cluster}
	var problem error
	expanded := variable.ReplaceAllStringFunc(query, func(reference string) string {
		name := strings.Trim(reference, "${}")
		value, known := values[name]
		if hasGroup(query, name) {
			if known {
				problem = cmp.Or(problem, fmt.Errorf("prometheus.query has %s and a group of that name, "+
					"so it could mean either. Give the group another name", reference))
			}
			return reference
		}
		problem = cmp.Or(problem, checkVariable(reference, value, known))
		return value
	})
	return expanded, problem
}

// hasGroup says whether a regular expression in the query has a group of that name, for label_replace to refer to.
func hasGroup(query, name string) bool {
	return strings.Contains(query, "(?P<"+name+">") || strings.Contains(query, "(?<"+name+">")
}

func checkVariable(reference, value string, known bool) error {
	switch {
	case !known:
		return fmt.Errorf("prometheus.query has %s, but the variables are $namespace, $release and $cluster. "+
			"Before a letter, digit or _, write one as ${release}", reference)
	case value == "":
		return fmt.Errorf("prometheus.query has %s, which only a HelmReleaseSet's releases have. "+
			"Remove it, or select only those", reference)
	case len(validation.IsValidLabelValue(value)) > 0:
		// Whoever edits the HelmRelease chooses this text, and must not be able to end a string in the query with it.
		return fmt.Errorf("prometheus.query has %s, but %q is not a valid name. Correct the release", reference, value)
	}
	return nil
}
