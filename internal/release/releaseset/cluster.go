// Package releaseset works out what a HelmReleaseSet means: its clusters, their waves, each one's HelmRelease, and
// how they are all doing. The controller, the commands and previews share it. It sends no request.
package releaseset

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Cluster API gives all of a cluster's Secrets this label, and its kubeconfig this name.
const (
	capiLabel  = "cluster.x-k8s.io/cluster-name"
	capiSuffix = "-kubeconfig"
)

const helmRecordPrefix = "sh.helm.release."

// CAPICluster is the kind whose labels and annotations a Cluster API kubeconfig takes on.
var CAPICluster = schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Cluster"}

// Tools keep whole objects in annotations, with a Secret's data.
// These match the keys that they are known by, and the values.
var (
	copyKey   = regexp.MustCompile(`applied|last-handled|original`)
	copyValue = regexp.MustCompile(`(?m)(^\s*|")(data|stringData)\\?"?\s*:`)
)

// Cluster is a place to release to.
type Cluster struct {
	Name string
	// Secret holds its kubeconfig. It is empty for the local cluster.
	Secret              string
	Labels, Annotations map[string]string
}

// ClusterOf returns the name of the cluster whose kubeconfig a Secret holds, or "".
func ClusterOf(secret metav1.Object) string {
	// A Helm record has a label of the same name.
	if strings.HasPrefix(secret.GetName(), helmRecordPrefix) {
		return ""
	}
	if name, labelled := secret.GetLabels()[v1alpha1.ClusterLabel]; labelled {
		return cmp.Or(name, secret.GetName())
	}
	return CAPIName(secret)
}

// CAPIName returns the name of the Cluster that a Secret is the kubeconfig of, or "".
func CAPIName(secret metav1.Object) string {
	if name := secret.GetLabels()[capiLabel]; name != "" && secret.GetName() == name+capiSuffix {
		return name
	}
	return ""
}

// UsesCAPI says whether any of the Secrets is a kubeconfig of Cluster API's.
func UsesCAPI(secrets []metav1.PartialObjectMetadata) bool {
	for i := range secrets {
		if CAPIName(&secrets[i]) != "" {
			return true
		}
	}
	return false
}

// Annotations returns those of an object's annotations that can't hold a copy of it.
func Annotations(object metav1.Object) map[string]string {
	kept := maps.Clone(object.GetAnnotations())
	maps.DeleteFunc(kept, func(key, value string) bool {
		return copyKey.MatchString(key) || copyValue.MatchString(value)
	})
	return kept
}

// Clusters returns those that one namespace's Secrets stand for, by name. capi has that namespace's Cluster objects.
func Clusters(secrets, capi []metav1.PartialObjectMetadata) []Cluster {
	described := make(map[string]*metav1.PartialObjectMetadata, len(capi))
	for i := range capi {
		described[capi[i].Name] = &capi[i]
	}
	var clusters []Cluster
	for i := range secrets {
		secret := &secrets[i]
		name := ClusterOf(secret)
		if name == "" {
			continue
		}
		c := Cluster{Name: name, Secret: secret.Name, Labels: map[string]string{}, Annotations: map[string]string{}}
		for _, from := range []*metav1.PartialObjectMetadata{described[CAPIName(secret)], secret} {
			if from != nil {
				maps.Copy(c.Labels, from.Labels)
				maps.Copy(c.Annotations, Annotations(from))
			}
		}
		c.Labels[v1alpha1.ClusterLabel] = name
		clusters = append(clusters, c)
	}
	slices.SortFunc(clusters, func(a, b Cluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Secret, b.Secret))
	})
	return clusters
}

func localCluster() Cluster {
	return Cluster{
		Name:        v1alpha1.LocalCluster,
		Labels:      map[string]string{v1alpha1.ClusterLabel: v1alpha1.LocalCluster},
		Annotations: map[string]string{},
	}
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// ChildName returns the name of a cluster's HelmRelease. Where SET-CLUSTER would not be valid, a digest keeps it
// unique.
func ChildName(set, cluster string) string {
	const digestLength = 8
	if len(validation.IsDNS1123Subdomain(cluster)) > 0 {
		readable := notInNames.ReplaceAllString(strings.ToLower(cluster), "-")
		cluster = readable + "-" + decide.ShortDigest(cluster)[:digestLength]
	}
	return names.Shorten(set+"-"+cluster, validation.DNS1123SubdomainMaxLength)
}
