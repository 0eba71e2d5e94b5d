package postrender

import (
	"bytes"

	"helm.sh/helm/v3/pkg/release"
)

// Run post-renders a manifest alone. A patch that matches nothing is no error here, since it may be for a hook.
func (r *Renderer) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	documents, err := r.run(rendered.String(), seenObjects{})
	if err != nil {
		return nil, err
	}
	return join(documents)
}

// Hooks post-renders hooks alone.
func (r *Renderer) Hooks(hooks []*release.Hook) error { return r.hooks(hooks, seenObjects{}) }
