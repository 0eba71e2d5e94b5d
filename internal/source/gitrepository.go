package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/limit"
	"github.com/helmrun/helmrun/internal/source/semver"
	"github.com/helmrun/helmrun/internal/source/transport"
)

const (
	// includeSeparator comes before the revision of each included repository. No ref's name can hold it.
	includeSeparator = "~"
	maxIncludes      = 64
	minAbbreviation  = 7
)

// gitSource is a GitRepository at a revision, with those that it includes.
type gitSource struct {
	Ref      ref
	Access   string
	Revision git.Revision
	Includes []gitInclude
	opts     git.Options
}

func (s *gitSource) revisions() string {
	all := s.Revision.String()
	for _, include := range s.Includes {
		all += includeSeparator + include.Source.revisions()
	}
	return all
}

type gitInclude struct {
	From, To string
	Source   *gitSource
}

// gitWalk goes through a repository and its includes, depth first. Pins are handed out in that order.
type gitWalk struct {
	*job
	pins     []string
	visited  int
	leftOver string
}

func (j *job) locateInGit(ctx context.Context) (located, error) {
	walk := &gitWalk{job: j, pins: strings.Split(j.Pin, includeSeparator)}
	top, err := walk.resolve(ctx, j.Origin.Ref, j.Origin.Git, nil)
	if err != nil {
		return located{}, err
	}
	return j.locateInTree(tree{
		id: digestOf(top), content: top.revisions(), url: transport.Scrub(top.opts.URL),
		write: func(ctx context.Context, dir string) (contents, error) { return j.writeGit(ctx, top, dir) },
	}, walk.leftOver)
}

func (w *gitWalk) resolve(
	ctx context.Context,
	self ref,
	spec *sourcev1.GitRepositorySpec,
	above []ref,
) (*gitSource, error) {
	pin := ""
	if w.visited < len(w.pins) {
		pin = w.pins[w.visited]
	}
	if w.visited++; w.visited > maxIncludes {
		return nil, fmt.Errorf("spec.include leads to more than %d repositories", maxIncludes)
	}
	opts, err := w.gitOptions(ctx, self.Namespace, spec)
	if err != nil {
		return nil, err
	}
	source := &gitSource{Ref: self, Access: digestOf(opts, fmt.Sprint(opts.Proxy)), opts: opts}
	// An included repository that is suspended stays where it was last seen.
	if last, ok := w.session.tips.Load(source.Access); ok && pin == "" && spec.Suspend {
		pin = last.(string)
	}
	if source.Revision, err = w.revision(ctx, source, pin, above == nil); err != nil {
		return nil, err
	}
	if above != nil && pin == "" {
		w.session.tips.Store(source.Access, source.Revision.String())
	}
	for _, include := range spec.Include {
		other := ref{self.Kind, self.Namespace, include.GitRepositoryRef.Name}
		included, err := w.include(ctx, other, append(slices.Clip(above), self))
		if err != nil {
			return nil, fmt.Errorf("spec.include of %s: %w", other.Name, err)
		}
		source.Includes = append(
			source.Includes,
			gitInclude{include.FromPath, cmp.Or(include.ToPath, other.Name), included},
		)
	}
	return source, nil
}

func (w *gitWalk) include(ctx context.Context, other ref, above []ref) (*gitSource, error) {
	if slices.Contains(above, other) {
		return nil, errors.New("the includes form a cycle: remove one")
	}
	obj, err := w.get(ctx, other)
	if err != nil {
		return nil, err
	}
	if err := refuseUnsupported(other, obj); err != nil {
		return nil, err
	}
	spec := &obj.(*sourcev1.GitRepository).Spec
	if w.RequireVerified && spec.Verification == nil {
		return nil, failure.New(failure.VerificationError,
			"the policy refuses unverified charts, and nothing verifies %s: set its spec.verify",
			other)
	}
	return w.resolve(ctx, other, spec, above)
}

// revision turns a pin, or none, into a commit. The checkout holds that commit to spec.ref.
func (w *gitWalk) revision(ctx context.Context, source *gitSource, pin string, isTop bool) (git.Revision, error) {
	if pinned, err := git.ParseRevision(pin); err == nil && pin != "" {
		return pinned, nil
	}
	opts := source.opts
	if at := opts.Ref; at.Commit == "" && at.Name == "" && at.SemVer != "" && semver.IsFull(pin) {
		if within, err := semver.ParseRange(at.SemVer); err == nil && !within.Allows(pin) {
			return git.Revision{}, outOfRange("the pin %s is outside the range %s: change or remove one of them",
				pin, within)
		}
		opts.Ref.SemVer, opts.Ref.Tag, pin = pin, pin, ""
	}
	question := digestOf("resolve", source.Access, opts.Ref)
	found, err := ask(ctx, w.job, question, func(ctx context.Context) (git.Revision, error) {
		return git.Resolve(ctx, opts)
	})
	switch {
	case err != nil, pin == "", pin == found.Ref, len(pin) >= minAbbreviation && strings.HasPrefix(found.Commit, pin):
	case isTop && semver.IsFull(pin):
		w.leftOver = pin
	default:
		err = outOfRange(
			"the pin %s is not what spec.ref names, which is %s: pin an earlier commit by all 40 hex digits",
			pin, found)
	}
	return found, err
}

func (j *job) gitOptions(ctx context.Context, namespace string, spec *sourcev1.GitRepositorySpec) (git.Options, error) {
	at := *cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{})
	opts := git.Options{
		URL:               spec.URL,
		Ref:               git.Ref{Commit: at.Commit, Name: at.Name, SemVer: at.SemVer, Tag: at.Tag, Branch: at.Branch},
		RecurseSubmodules: spec.RecurseSubmodules,
		SparseCheckout:    spec.SparseCheckout,
		Ignore:            *cmp.Or(spec.Ignore, new("")),
		Throttle:          &j.session.throttle,
		Dates:             &j.session.commitDates,
		MaxSize:           j.Origin.Limits.Checkout,
		Mirrors:           j.Origin.Mirrors,
	}
	if j.Origin.GitRevision != "" {
		opts.Ref = git.RefNamed(j.Origin.GitRevision)
	}
	secret, err := j.get.secret(ctx, secretRef(namespace, spec.SecretRef))
	if err != nil {
		return opts, err
	}
	var moved bool
	if opts.URL, moved = j.Origin.Mirrors.Rewrite(spec.URL); moved {
		secret.Data = nil
	}
	if moved && strings.HasPrefix(opts.URL, "ssh://") {
		return opts, fmt.Errorf("its mirror %s needs an SSH key, and the source's is not sent to another host: "+
			"begin the mirror's address with https://", transport.Scrub(opts.URL))
	}
	opts.Secret = secret.Data
	proxy, err := j.get.secret(ctx, secretRef(namespace, spec.ProxySecretRef))
	if err != nil {
		return opts, err
	}
	if opts.Proxy, err = proxyIn(proxy); err != nil {
		return opts, err
	}
	if err := j.authorizeGitHubApp(ctx, spec.Provider, secret, proxy, &opts); err != nil {
		return opts, err
	}
	if cloud.IsProvider(spec.Provider) && !moved {
		err = j.authorizeGit(ctx, spec, &opts)
	}
	if err != nil || spec.Verification == nil {
		return opts, err
	}
	opts.Verify = &git.Verify{Mode: string(spec.Verification.Mode)}
	opts.Verify.Keys, err = j.get.secret(ctx, secretRef(namespace, &spec.Verification.SecretRef))
	return opts, err
}

func (j *job) writeGit(ctx context.Context, source *gitSource, dir string) (contents, error) {
	result, err := timed(ctx, j, func(ctx context.Context) (git.Result, error) {
		return git.Checkout(ctx, source.opts, source.Revision.String(), dir)
	})
	if err != nil {
		return contents{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return contents{}, err
	}
	defer root.Close()
	for _, link := range result.DroppedLinks {
		if err := archive.MarkBroken(root, link); err != nil {
			return contents{}, fmt.Errorf("writing the link %q: %w", link, err)
		}
	}
	c := contents{hash: result.Revision.Commit, verified: result.Verified}
	copier := archive.NewCopier(limit.Limit{Bytes: j.Origin.Limits.Checkout, Flag: checkoutFlag})
	for _, include := range source.Includes {
		if err := j.writeInclude(ctx, include, copier, root, &c); err != nil {
			return contents{}, fmt.Errorf("spec.include of %s: %w", include.Source.Ref.Name, err)
		}
	}
	c.revision = strings.Join(append([]string{result.Revision.String()}, c.included...), includeSeparator)
	return c, nil
}

func (j *job) writeInclude(
	ctx context.Context,
	include gitInclude,
	copier *archive.Copier,
	root *os.Root,
	into *contents,
) error {
	from, badFrom := archive.Inside(".", include.From)
	to, badTo := archive.Inside(".", include.To)
	if err := cmp.Or(badFrom, badTo); err != nil {
		return err
	}
	other, err := newCheckout(ctx, tree{write: func(ctx context.Context, dir string) (contents, error) {
		return j.writeGit(ctx, include.Source, dir)
	}})
	if err != nil {
		return err
	}
	defer other.release()

	into.included = append(into.included, other.revision)
	if into.verified != "" {
		into.verified = sentences(
			into.verified,
			cmp.Or(other.verified, "the included "+include.Source.Ref.String()+" is not verified"),
		)
	}
	return copier.Copy(root, to, other.files, from)
}
