// Package pullrequest clones a pull request and compares it with its base. As it handles strangers' code,
// it uses no cluster and no identity, and so shares nothing with the steps of a release.
package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/gitops/preview"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/platform/certs"
	"github.com/helmrun/helmrun/internal/platform/flags"
)

// Exit codes. A change is no failure.
const (
	exitFailed = 1
	exitUsage  = 2
)

const help = `Clones two revisions of a Flux repository, and shows how the objects of its HelmReleases differ.
It needs no cluster, and uses no credentials but those in the repository.`

type options struct {
	preview.Options
	url, revision, base, path string
	mirrors, reportDir        string
	format                    preview.Format
	results                   map[string]string
}

// Main runs the step, and returns its exit code.
func Main(ctx context.Context, args []string, out io.Writer) int {
	o, err := parse(args, out)
	if errors.Is(err, pflag.ErrHelp) {
		return 0
	} else if err != nil {
		_, _ = fmt.Fprintf(out, "preview: %v. See preview --help\n", err)
		return exitUsage
	}
	report, baseCommit, err := o.compare(ctx)
	if err != nil {
		report = preview.Failed(err)
	}
	if err := errors.Join(o.print(out, report), o.save(report, baseCommit)); err != nil {
		_, _ = fmt.Fprintf(out, "preview: %v\n", err)
		return exitFailed
	}
	if len(report.Errors) > 0 {
		return exitFailed
	}
	return 0
}

func parse(args []string, out io.Writer) (*options, error) {
	o := &options{Options: preview.Options{InTask: true}, format: preview.Text}
	fs := pflag.NewFlagSet("preview", pflag.ContinueOnError)
	fs.SortFlags = false
	fs.Usage = func() { _, _ = fmt.Fprint(out, flags.Usage(fs, help)) }
	fs.StringVar(&o.url, "url", "", "`URL` of the Git repository (required)")
	fs.StringVar(&o.revision, "revision", "", "the branch, tag, ref or `commit` to preview (required)")
	fs.StringVar(&o.base, "base", "HEAD", "the branch, tag, ref or `commit` that it is to be merged into")
	fs.StringVar(&o.path, "path", ".", "`folder` to start from, within the repository")
	fs.Var(&o.format, "format", "text, markdown or json")
	fs.StringVar(&o.mirrors, "mirrors", "", "several of --mirror, as a `list` parted by white space")
	fs.StringVar(&o.reportDir, "report-dir", "", "also write diff.md and diff.json into this `folder`")
	fs.StringToStringVar(&o.results, "result", nil,
		"write changed, summary or base-commit to a file, as `NAME=PATH` (repeatable)")
	o.AddFlags(fs)
	var trusted certs.Certificates
	trusted.AddFlag(fs)
	if err := flags.Parse(fs, args); err != nil {
		return nil, err
	}
	if o.url == "" || o.revision == "" {
		return nil, errors.New("--url and --revision are required")
	}
	for text := range strings.FieldsSeq(o.mirrors) {
		if err := o.Mirrors.Set(text); err != nil {
			return nil, fmt.Errorf("an entry of --mirrors is wrong: %w", err)
		}
	}
	o.Anonymous = true
	return o, trusted.Trust("")
}

func (o *options) compare(ctx context.Context) (report preview.Report, baseCommit string, err error) {
	dir, err := os.MkdirTemp("", "helmrun-preview-")
	if err != nil {
		return report, "", fmt.Errorf("a checkout needs a writable temporary folder (TMPDIR): %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	base, head, err := o.clone(ctx, dir)
	if err != nil {
		return report, "", err
	}
	// What one stranger's run has stored must not reach another's.
	o.CacheDir = filepath.Join(dir, "cache")
	session, err := preview.Open(ctx, o.Options)
	if err != nil {
		return report, base.Commit, err
	}
	report.Releases, err = session.Compare(ctx, base, head)
	report.Diagnostics = session.Close()
	return report, base.Commit, err
}

func (o *options) print(out io.Writer, report preview.Report) error {
	if err := report.Write(out, o.format, false); err != nil || o.format != preview.Text {
		return err
	}
	for _, text := range report.Lines() {
		for line := range strings.SplitSeq(text, "\n") {
			if _, err := fmt.Fprintln(out, diff.Printable(line)); err != nil {
				return err
			}
		}
	}
	return nil
}

// save writes the results, which hold no text of the repository's, and the report's files.
func (o *options) save(report preview.Report, baseCommit string) error {
	files := map[string]string{}
	results := map[string]string{
		"changed":     strconv.FormatBool(len(report.Releases) > 0),
		"summary":     report.Summary(),
		"base-commit": baseCommit,
	}
	for name, file := range o.results {
		text, known := results[name]
		if !known {
			return fmt.Errorf("there is no result %s: use changed, summary or base-commit", name)
		}
		files[file] = text
	}
	for name, format := range map[string]preview.Format{"diff.md": preview.Markdown, "diff.json": preview.JSON} {
		var text strings.Builder
		if err := report.Write(&text, format, false); err != nil {
			return err
		} else if o.reportDir != "" {
			files[filepath.Join(o.reportDir, name)] = text.String()
		}
	}
	var errs []error
	for file, text := range files {
		errs = append(
			errs,
			os.WriteFile(file, []byte(text), 0o644),
		) //nolint:gosec // A later step may run as another user.
	}
	return errors.Join(errs...)
}
