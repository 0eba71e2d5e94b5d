package chartref

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The objects' names are chosen for the messages that they end up in: see reword.
const (
	namespace      = "workspace"
	repositoryName = "repo"
)

// objects is what package source reads in place of a cluster.
type objects struct {
	repository sourcev1.HelmRepositorySpec
	secrets    map[string]map[string][]byte
}

// add makes a Secret of data, unless that is empty.
func (o *objects) add(name string, data map[string][]byte) *meta.LocalObjectReference {
	if len(data) == 0 {
		return nil
	}
	if o.secrets == nil {
		o.secrets = map[string]map[string][]byte{}
	}
	if o.secrets[name] != nil {
		name += "-" + strconv.Itoa(len(o.secrets))
	}
	o.secrets[name] = data
	return &meta.LocalObjectReference{Name: name}
}

func (o *objects) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *sourcev1.HelmRepository:
		into.Spec = o.repository
		return nil
	case *corev1.Secret:
		if into.Data = o.secrets[key.Name]; into.Data != nil {
			return nil
		}
	}
	return fmt.Errorf("no parameter or workspace stands for %s", key.Name)
}

func (o *objects) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errors.ErrUnsupported
}
