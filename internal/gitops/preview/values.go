package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/helm/values"
)

// placeholderPrefix begins what the walk puts in the place of a value that it can't read.
const placeholderPrefix = "placeholder-"

// compose composes the values from the values files, and the entries of valuesFrom that can be read.
func (j *job) compose(ctx context.Context) error {
	objects, limit := valuesReader{j.side.repo.Objects, j.session.opts.Walk.Cluster}, j.session.opts.MaxValues
	hr := *j.hr
	hr.Spec.ValuesFrom = slices.Clone(hr.Spec.ValuesFrom)
	j.unread = map[string]string{}
	files, encrypted, err := j.valuesFiles(ctx, objects)
	if err != nil {
		return err
	}
	advice := ""
	for i, ref := range hr.Spec.ValuesFrom {
		id := gitops.ID{Kind: ref.Kind, Namespace: hr.Namespace, Name: ref.Name}
		text, err := objects.value(ctx, id, ref.GetValuesKey())
		hiding, missing := j.side.repo.Hidden(id), apierrors.IsNotFound(err)
		encrypted = encrypted || hiding == gitops.Encrypted
		if _, typed, marked := strings.Cut(text, gitops.TypedMark); marked && hiding == gitops.Encrypted {
			j.unread[id.String()] += typed
		}
		switch {
		case hiding == gitops.Encrypted && ref.TargetPath == "" && strings.HasPrefix(text, placeholderPrefix):
			j.unread[id.String()] += text
			j.warnings = append(j.warnings, fmt.Sprintf("the values in %s are left out, as they are encrypted", id))
			// The entry stays, so that errors count as the file does.
			hr.Spec.ValuesFrom[i] = helmv2.ValuesReference{
				Kind:      ref.Kind,
				Name:      ref.Name,
				ValuesKey: "/",
				Optional:  true,
			}
		case !missing || ref.Optional:
		case hiding == gitops.Produced:
			hr.Spec.ValuesFrom[i].Optional = true
			j.warnings = append(
				j.warnings,
				fmt.Sprintf("the values in %s are left out, as it is made in the cluster", id),
			)
		case j.session.opts.Walk.AllowMissingSecrets:
			hr.Spec.ValuesFrom[i].Optional = true
			j.warnings = append(
				j.warnings,
				fmt.Sprintf("the values in %s are left out, as it is not in the repository", id),
			)
		default:
			advice = ". To go on without what the repository lacks, pass --allow-missing-secrets"
		}
	}
	j.valuesAreIncomplete = len(j.unread) > 0 || !slices.Equal(hr.Spec.ValuesFrom, j.hr.Spec.ValuesFrom)
	if j.values, err = values.Compose(ctx, objects, &hr, limit, files...); err != nil {
		return fmt.Errorf("%w%s", err, advice)
	}
	public := j.values
	if j.values.FromSecret {
		hr.Spec.ValuesFrom = slices.DeleteFunc(hr.Spec.ValuesFrom, func(ref helmv2.ValuesReference) bool {
			return ref.Kind == secretKind
		})
		// After an error there are no public values, so all count as secret.
		public, _ = values.Compose(ctx, objects, &hr, limit, withoutSecrets(files)...)
	}
	j.secrets = findSecrets(j, public.Values, encrypted)
	return nil
}

// valuesReader reads from the repository, or from a cluster, if there is one, what the repository lacks or hides.
type valuesReader struct {
	*gitops.Objects
	cluster client.Reader
}

func (r valuesReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	id := gitops.ID{Kind: "ConfigMap", Namespace: key.Namespace, Name: key.Name}
	if _, isSecret := into.(*corev1.Secret); isSecret {
		id.Kind = secretKind
	}
	if r.cluster != nil && r.Hidden(id) != gitops.NotHidden {
		if err := r.cluster.Get(ctx, key, into); !apierrors.IsNotFound(err) {
			return err
		}
	}
	err := r.Objects.Get(ctx, key, into)
	if r.cluster != nil && apierrors.IsNotFound(err) {
		return r.cluster.Get(ctx, key, into)
	}
	return err
}

func (r valuesReader) value(ctx context.Context, id gitops.ID, key string) (string, error) {
	if id.Kind == secretKind {
		var secret corev1.Secret
		err := r.Get(ctx, id.Key(), &secret)
		return string(secret.Data[key]), err
	}
	var configMap corev1.ConfigMap
	err := r.Get(ctx, id.Key(), &configMap)
	return configMap.Data[key], err
}
