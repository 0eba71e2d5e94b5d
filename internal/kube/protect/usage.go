package protect

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
)

// user is what one object of a manifest has to do with claims.
type user struct {
	kube.Ref
	// templates are the names of a StatefulSet's claims, but for the ordinal.
	templates []string
	// mounts and secrets are the claims and Secrets that it refers to.
	mounts, secrets []string
}

// usage is the objects of a manifest that are claims, or that make or mount some.
type usage []user

func usageOf(objects []*unstructured.Unstructured) usage {
	var users usage
	for _, object := range objects {
		if u := userOf(object); u.ID().GroupKind == claimKind || len(u.templates)+len(u.mounts) > 0 {
			users = append(users, u)
		}
	}
	return users
}

func userOf(object *unstructured.Unstructured) user {
	u := user{Ref: kube.RefOf(object)}
	kind := u.ID().GroupKind
	if kind == secretKind || kind == configMapKind || kind == crdKind {
		return u
	}
	u.collectReferences(object.Object["spec"])
	if kind == statefulSetKind {
		field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "volumeClaimTemplates")
		templates, _ := field.([]any)
		for _, template := range templates {
			u.templates = append(u.templates, text(template, "metadata", "name")+"-"+u.Name+"-")
		}
	}
	return u
}

// collectReferences goes by the names of fields, so that it finds a pod's template in a custom resource too.
func (u *user) collectReferences(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			u.collectReferences(item)
		}
	case map[string]any:
		for field, child := range value {
			switch field {
			case "persistentVolumeClaim":
				u.mounts = appendNames(u.mounts, text(child, "claimName"))
			case "secret", "secretRef", "secretKeyRef":
				u.secrets = appendNames(u.secrets, text(child, "name"), text(child, "secretName"))
			}
			u.collectReferences(child)
		}
	}
}

// appendNames adds the names that are neither empty nor there already.
func appendNames(list []string, more ...string) []string {
	for _, name := range more {
		if name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// text returns the string at a path, or "".
func text(value any, path ...string) string {
	fields, _ := value.(map[string]any)
	found, _, _ := unstructured.NestedString(fields, path...)
	return found
}

func claimRef(namespace, name string) kube.Ref {
	return kube.Ref{APIVersion: "v1", Kind: claimKind.Kind, Namespace: namespace, Name: name}
}

// makes says whether the object is the claim, or is the StatefulSet whose template it comes from.
func (u user) makes(claim kube.Ref) bool {
	_, fromTemplate := u.ordinalOf(claim)
	return fromTemplate || u.ID() == claim.ID()
}

// ordinalOf says for which of a StatefulSet's pods a claim was made.
func (u user) ordinalOf(claim kube.Ref) (ordinal int64, made bool) {
	for _, template := range u.templates {
		digits, found := strings.CutPrefix(claim.Name, template)
		if ordinal, err := strconv.ParseUint(digits, 10, 32); found && err == nil && u.Namespace == claim.Namespace {
			return int64(ordinal), true
		}
	}
	return 0, false
}

func (u user) uses(claim kube.Ref) bool {
	return u.makes(claim) || u.Namespace == claim.Namespace && slices.Contains(u.mounts, claim.Name)
}

// made names the claims that the object makes. The first claim of each template stands for all.
func (u user) made() []kube.Ref {
	if u.ID().GroupKind == claimKind {
		return []kube.Ref{claimRef(u.Namespace, u.Name)}
	}
	var claims []kube.Ref
	for _, template := range u.templates {
		claims = append(claims, claimRef(u.Namespace, template+"0"))
	}
	return claims
}

func (users usage) makes(claim kube.Ref) bool {
	return slices.ContainsFunc(users, func(u user) bool { return u.makes(claim) })
}

func (users usage) uses(claim kube.Ref) bool {
	return slices.ContainsFunc(users, func(u user) bool { return u.uses(claim) })
}

// secretsFor returns the Secrets that the users of a claim refer to.
func (users usage) secretsFor(claim kube.Ref) []string {
	var secrets []string
	for _, u := range users {
		if u.uses(claim) {
			secrets = appendNames(secrets, u.secrets...)
		}
	}
	return secrets
}

// droppedBy names the claims that these objects use and the next do not, as far as manifests can tell.
func (users usage) droppedBy(next usage) []kube.Ref {
	var dropped []kube.Ref
	for _, u := range users {
		claims := u.made()
		for _, name := range u.mounts {
			claims = append(claims, claimRef(u.Namespace, name))
		}
		for _, claim := range claims {
			if !next.uses(claim) && !slices.Contains(dropped, claim) {
				dropped = append(dropped, claim)
			}
		}
	}
	return dropped
}
