// Package load gets the values files of a HelmRelease ready to be composed. It links the sources and SOPS,
// so the steps that don't fetch must not import it.
package load

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/platform/sops"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// ErrNoKeys is in the error for a Secret of keys that does not exist.
var ErrNoKeys = errors.New("was not found")

// Values composes hr's values with the files that their sources have now.
func Values(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, opts source.Options, limit int64,
) (values.Composed, error) {
	views, err := source.FetchFiles(ctx, objects, hr, source.FilesAt{}, opts)
	if err != nil {
		return values.Composed{}, err
	}
	files := make([]valuesfile.File, len(views))
	for i, ref := range valuesfile.ValidRefs(hr) {
		if views[i].Err != nil {
			return values.Composed{}, views[i].Err
		}
		if files[i], err = Open(ctx, objects, hr, ref, *views[i].File); err != nil {
			return values.Composed{}, err
		}
	}
	return values.Compose(ctx, objects, hr, limit, files...)
}

// Open decrypts a file if its entry asks for that. Its error names the file, and quotes none of it.
func Open(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, ref valuesfile.Ref, file valuesfile.File,
) (valuesfile.File, error) {
	if !ref.IsSecret() || file.IsAbsent() {
		return file, nil
	}
	text, err := EncryptedText(file)
	if err != nil {
		return file, ref.Wrap(err)
	}
	secret, name := &corev1.Secret{}, client.ObjectKey{Namespace: hr.Namespace, Name: ref.Decryption.SecretRef.Name}
	if err := objects.Get(ctx, name, secret); apierrors.IsNotFound(err) {
		return file, ref.Wrap(fmt.Errorf("the Secret of its keys, %s, %w: create it, or correct decryption.secretRef",
			name, ErrNoKeys))
	} else if err != nil {
		return file, ref.Wrap(fmt.Errorf("reading its keys, Secret %s: %w", name, err))
	}
	keys, err := sops.ParseKeys(secret.Data)
	if err != nil {
		return file, ref.Wrap(fmt.Errorf("in Secret %s, %w", name, err))
	}
	if file.Text, err = sops.Decrypt([]byte(text), keys); errors.Is(err, sops.ErrNoKey) {
		err = fmt.Errorf("no key in Secret %s opens it: add its age or PGP key there, or run sops updatekeys on it. "+
			"A KMS or Vault is never asked", name)
	}
	file.Decrypted, file.Key = true, string(secret.UID)
	return file, ref.Wrap(err)
}

// EncryptedText returns a file as UTF-8, once it is known to be one YAML map of a fit size, with SOPS's metadata.
func EncryptedText(file valuesfile.File) (string, error) {
	text, parsed, err := values.ReadFile(file.Text, valuesfile.MaxSize)
	if err == nil && !values.IsEncrypted(parsed) {
		// Or whoever took the metadata off would get round the MAC.
		err = fmt.Errorf("%w: encrypt it, or remove decryption from its entry", sops.ErrNotEncrypted)
	}
	return text, err
}
