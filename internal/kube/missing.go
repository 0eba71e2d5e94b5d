package kube

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// Missing says whether an error means that there is no such object, be it only because the cluster lacks its kind.
func Missing(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }
