package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/helm/values/load"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// valuesFiles returns the release's, from the checkout or their sources.
// hasPlaceholders says that one is encrypted, and that its keys are not at hand.
func (j *job) valuesFiles(
	ctx context.Context, objects valuesReader,
) (files []valuesfile.File, hasPlaceholders bool, err error) {
	refs, err := valuesfile.Refs(j.hr)
	if err != nil {
		return nil, false, err
	}
	for _, ref := range refs {
		fetched, skipped, err := j.session.sources.ValuesFile(ctx, j.side.files, j.hr, ref)
		if err != nil {
			return nil, false, err
		}
		j.warnings = append(j.warnings, skipped...)
		file, err := load.Open(ctx, keysReader{objects}, j.hr, ref, fetched)
		if errors.Is(err, load.ErrNoKeys) {
			hasPlaceholders = true
			file, err = j.withPlaceholders(ref, fetched)
		}
		if err != nil {
			return nil, false, err
		}
		files = append(files, file)
	}
	return files, hasPlaceholders, nil
}

// withPlaceholders treats an encrypted file as the walk does one in a Secret.
func (j *job) withPlaceholders(ref valuesfile.Ref, file valuesfile.File) (valuesfile.File, error) {
	encrypted, err := load.EncryptedText(file)
	if err != nil {
		return file, ref.Wrap(err)
	}
	name := "values file " + ref.String()
	text, _ := gitops.StandInText("value", encrypted)
	if _, typed, marked := strings.Cut(text, gitops.TypedMark); marked {
		j.unread[name] = typed
	}
	if text == "" || strings.HasPrefix(text, placeholderPrefix) {
		j.unread[name], text = file.Digest, ""
		j.warnings = append(j.warnings, fmt.Sprintf("the values in %s are left out, as they are encrypted", name))
	}
	file.Text, file.Decrypted = []byte(text), true
	return file, nil
}

// withoutSecrets returns the files with nothing in those that were encrypted.
func withoutSecrets(files []valuesfile.File) []valuesfile.File {
	files = slices.Clone(files)
	for i := range files {
		if files[i].Decrypted {
			files[i].Text = nil
		}
	}
	return files
}

// keysReader takes a Secret that the repository hides for one that it lacks: a placeholder is no key.
type keysReader struct{ valuesReader }

func (r keysReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch id := (gitops.ID{Kind: secretKind, Namespace: key.Namespace, Name: key.Name}); {
	case r.Hidden(id) == gitops.NotHidden:
		return r.valuesReader.Get(ctx, key, into)
	case r.cluster != nil:
		return r.cluster.Get(ctx, key, into)
	}
	return load.ErrNoKeys
}
