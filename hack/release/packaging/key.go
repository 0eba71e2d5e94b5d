package packaging

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// Key is a cosign key: a file, or the address of one in a KMS. The empty one signs nothing.
type Key string

// Check says whether there is such a key, before anything is pushed.
func (k Key) Check() error {
	if _, err := os.Stat(string(k)); err != nil && k != "" && !strings.Contains(string(k), "://") {
		// Not quoted, as it may be the key itself in place of its path.
		return errors.New(
			"KEY names no file, and nothing was pushed. Give the path of a key from cosign generate-key-pair",
		)
	}
	return nil
}

// Sign uses cosign 2, whose signatures cosign 3 and admission controllers read too. It publishes nothing to a
// transparency log, which would make the names in a private registry public.
func (k Key) Sign(ctx context.Context, refs []string) error {
	if k == "" {
		return nil
	}
	cosign, err := toolbox.Path(ctx, toolbox.Cosign2)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(
		ctx,
		cosign,
		append([]string{"sign", "--yes", "--tlog-upload=false", "--key=" + string(k)}, refs...)...)
	// It may ask for the key's password.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf(
			"everything is pushed, but cosign has not signed it all: %w. Check KEY and COSIGN_PASSWORD, "+
				"and run this again",
			err,
		)
	}
	return nil
}
