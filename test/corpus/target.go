package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/sandbox"
)

const targetNamespace = "corpus"

// target is a bare API server to install one chart into and throw away. There the chart's pods never start, and its
// webhooks, APIServices, CRDs and cluster-scoped names meet neither the sandbox nor another chart.
type target struct {
	*kube.Cluster
	server *testenv.Server
	// door is where the sandbox's pods reach the server.
	door net.Listener
}

func startTarget(ctx context.Context) (_ *target, err error) {
	t := &target{}
	if t.door, err = net.Listen("tcp", net.JoinHostPort(sandbox.NodeAddress, "0")); err != nil {
		return nil, err
	}
	if t.server, err = testenv.Start(ctx, testenv.Options{}); err != nil {
		t.door.Close()
		return nil, err
	}
	defer func() {
		if err != nil {
			t.stop()
		}
	}()
	address, err := url.Parse(t.server.Config.Host)
	if err != nil {
		return nil, err
	}
	go forward(t.door, address.Host)
	if t.Cluster, err = kube.New(t.server.Config); err != nil {
		return nil, err
	}
	return t, t.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: targetNamespace}})
}

func (t *target) stop() {
	t.door.Close()
	t.server.Stop()
}

func forward(door net.Listener, address string) {
	for {
		in, err := door.Accept()
		if err != nil {
			return
		}
		go func() {
			defer in.Close()
			out, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(out, in)
				out.Close()
			}()
			_, _ = io.Copy(in, out)
		}()
	}
}

// kubeconfig is the administrator's, by way of the door.
func (t *target) kubeconfig() ([]byte, error) {
	config, err := clientcmd.LoadFromFile(t.server.Kubeconfig)
	if err != nil {
		return nil, err
	}
	for _, cluster := range config.Clusters {
		cluster.Server, cluster.TLSServerName = "https://"+t.door.Addr().String(), "localhost"
	}
	return clientcmd.Write(*config)
}

// createCRDs does what an install does before it renders, and a dry run leaves out.
// Of two with one name, the first wins.
func (t *target) createCRDs(ctx context.Context, crds []object) error {
	for _, crd := range crds {
		if err := t.Client.Create(ctx, crd.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating %s: %w", crd, refusalOf(err))
		}
	}
	for _, crd := range crds {
		var definition apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(crd.Object, &definition); err != nil {
			return err
		}
		for _, version := range definition.Spec.Versions {
			kind := schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}
			err := wait.PollUntilContextTimeout(
				ctx,
				50*time.Millisecond,
				time.Minute,
				true,
				func(context.Context) (bool, error) {
					_, err := t.Mapper.RESTMapping(kind, version.Name)
					return err == nil || !version.Served, nil
				},
			)
			if err != nil {
				return fmt.Errorf("waiting for %s to be served: %w", crd, err)
			}
		}
	}
	return nil
}

func refusalOf(err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || meta.IsNoMatchError(err) {
		return refusal(err.Error())
	}
	return err
}

// live returns those of the objects that the server has, less what differs between any two servers.
func (t *target) live(ctx context.Context, objects []object) (found, absent []object, err error) {
	for _, o := range objects {
		got := &unstructured.Unstructured{}
		got.SetGroupVersionKind(o.GroupVersionKind())
		err := t.Client.Get(
			ctx, client.ObjectKey{Namespace: cmp.Or(o.GetNamespace(), targetNamespace), Name: o.GetName()}, got,
		)
		if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			absent = append(absent, o)
			continue
		} else if err != nil {
			return nil, nil, fmt.Errorf("reading %s: %w", o, err)
		}
		delete(got.Object, "status")
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "managedFields"} {
			unstructured.RemoveNestedField(got.Object, "metadata", field)
		}
		found = append(found, newObject(got, false))
	}
	return found, absent, nil
}
