package preview

import (
	"context"

	kustomize "github.com/helmrun/helmrun/internal/gitops/kustomize"
	"github.com/helmrun/helmrun/internal/source"
)

// fetchRemote gets a kustomization's remote base as a source is got.
func (s *Session) fetchRemote(ctx context.Context, from kustomize.Remote) (map[string][]byte, error) {
	if from.IsGit {
		address := source.GitAddress{URL: from.URL, Ref: from.Ref, Submodules: from.Submodules, Timeout: from.Timeout}
		return s.sources.DownloadGit(ctx, address)
	}
	data, err := s.sources.DownloadFile(ctx, from.URL)
	return map[string][]byte{kustomize.RemoteFile: data}, err
}
