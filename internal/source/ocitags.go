package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/oci"
	"github.com/helmrun/helmrun/internal/source/semver"
	"github.com/helmrun/helmrun/internal/source/transport"
)

var validTag = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

// A tag can't hold a plus, so Helm writes an underscore.
func versionOfTag(tag string) string  { return strings.ReplaceAll(tag, "_", "+") }
func tagOfVersion(text string) string { return strings.ReplaceAll(text, "+", "_") }
func isVersionTag(tag string) bool    { return semver.IsFull(versionOfTag(tag)) }

func (j *job) locateInHelmRegistry(
	ctx context.Context,
	repository Repository,
	r versionQuery,
	v Verifiers,
) (located, error) {
	reg, err := j.registry(ctx, registrySpec{Repository: repository, chart: r.chart})
	if err != nil {
		return located{}, err
	}
	return reg.locateInRange(ctx, r, nil, pull{}, v)
}

func (j *job) locateInOCIRepository(ctx context.Context, v Verifiers) (located, error) {
	spec := j.Origin.OCI
	place, err := j.get.ociRepository(ctx, j.Origin.Ref.Namespace, spec)
	if err != nil {
		return located{}, err
	}
	place.URL, place.moved = j.Origin.Mirrors.Rewrite(place.URL)
	place.URL, place.Insecure = asRegistry(place.URL, place.URL != spec.URL, place.Insecure && !place.moved)
	reg, err := j.registry(ctx, place)
	if err != nil {
		return located{}, err
	}
	selector := *cmp.Or(spec.LayerSelector, &sourcev1.OCILayerSelector{})
	p := pull{
		mediaType: selector.MediaType,
		extract:   !j.Whole && selector.Operation != sourcev1.OCILayerCopy,
		ignore:    *cmp.Or(spec.Ignore, new("")),
	}
	switch at := *cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{}); {
	case at.Digest != "":
		if _, pinned := splitPin(j.Pin); j.Pin != "" && pinned != at.Digest {
			return located{}, outOfRange("the pin %s is not the digest in spec.ref: change or remove one of them",
				j.Pin)
		}
		p.digest = at.Digest
		return reg.locate(p, v)
	case at.SemVer != "":
		filter, err := regexp.Compile(at.SemverFilter)
		if err != nil {
			return located{}, fmt.Errorf("spec.ref.semverFilter: %w", err)
		}
		return reg.locateInRange(ctx, versionQuery{reg.name.RepositoryStr(), at.SemVer, j.Pin}, filter, p, v)
	default:
		p.tag = tagOfVersion(cmp.Or(at.Tag, "latest"))
		return reg.locateTag(ctx, j.Pin, p, v)
	}
}

// ociRepository reads the Secrets of an OCIRepository.
func (get getter) ociRepository(
	ctx context.Context,
	namespace string,
	spec *sourcev1.OCIRepositorySpec,
) (r registrySpec, err error) {
	r.Repository = Repository{URL: spec.URL, OCI: true, Insecure: spec.Insecure, provider: spec.Provider}
	if spec.ServiceAccountName != "" {
		r.account = ref{serviceAccountKind, namespace, spec.ServiceAccountName}
	}
	if r.Certificates, err = get.secret(ctx, secretRef(namespace, spec.CertSecretRef)); err != nil {
		return r, err
	}
	if r.proxy, err = get.secret(ctx, secretRef(namespace, spec.ProxySecretRef)); err != nil {
		return r, err
	}
	r.Credentials, err = get.secret(ctx, secretRef(namespace, spec.SecretRef))
	return r, err
}

// locateTag follows one tag. A pin may name a digest that the tag has moved away from.
func (r *registry) locateTag(ctx context.Context, pin string, p pull, v Verifiers) (located, error) {
	pinned, digest := splitPin(pin)
	if pinned != "" && tagOfVersion(pinned) != p.tag {
		return located{}, outOfRange("the pin %s is not the tag %s of spec.ref: change or remove one of them",
			pin, p.tag)
	}
	var err error
	if p.digest = digest; digest == "" {
		p.digest, err = r.digest(ctx, p.tag)
	}
	if transport.IsNotFound(err) {
		return located{}, r.missingTag(ctx, p.tag, err)
	} else if err != nil {
		return located{}, err
	}
	found, err := r.locate(p, v)
	if within, bad := semver.ParseRange(versionOfTag(p.tag)); digest != "" && bad == nil && within.Exact() {
		found.admit = r.admit(p, within, nil)
	}
	return found, err
}

var errNoTag = errors.New("has no tag")

func (r *registry) missingTag(ctx context.Context, tag string, notFound error) error {
	tags, err := r.tags(ctx)
	if err != nil {
		return notFound
	}
	if within, err := semver.ParseRange(versionOfTag(tag)); err == nil && slices.ContainsFunc(tags, isVersionTag) {
		_, versions := versionsOf(tags, nil)
		return fmt.Errorf("%s has no tag %s: %w", oci.URL(r.name), tag, within.Miss(versions))
	}
	const shown = 5
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return strings.HasPrefix(tag, "sha256-") })
	return fmt.Errorf("%s %w %s: its last tags are %s",
		oci.URL(r.name), errNoTag, tag, strings.Join(tags[max(0, len(tags)-shown):], ", "))
}

// locateInRange takes the highest tag in a range. filter may be nil.
func (r *registry) locateInRange(
	ctx context.Context,
	asked versionQuery,
	filter *regexp.Regexp,
	p pull,
	v Verifiers,
) (located, error) {
	within, digest, err := asked.narrow()
	if err != nil {
		return located{}, err
	}
	pinned, _ := splitPin(asked.pin)
	if p.tag = tagOfVersion(pinned); p.tag != "" && filter != nil && !filter.MatchString(p.tag) {
		return located{}, outOfRange("the pin %s doesn't match spec.ref.semverFilter: change or remove one of them",
			asked.pin)
	}
	if p.digest = digest; digest == "" {
		if p.tag, p.digest, err = r.highest(ctx, within, filter); err != nil {
			return located{}, err
		}
	}
	found, err := r.locate(p, v)
	if digest != "" {
		found.admit = r.admit(p, within, filter)
	}
	return found, err
}

func (r *registry) highest(
	ctx context.Context,
	within semver.Range,
	filter *regexp.Regexp,
) (tag, digest string, err error) {
	// An exact version needs no listing, which some registries forbid.
	if tag = tagOfVersion(within.String()); within.Exact() && (filter == nil || filter.MatchString(tag)) {
		if digest, err = r.digest(ctx, tag); !transport.IsNotFound(err) {
			return tag, digest, err
		}
	}
	all, err := r.tags(ctx)
	if transport.IsNotFound(err) {
		return "", "", failure.Errorf("%w: there is no such chart, so %s and the chart's name", err, transport.CheckURL)
	} else if err != nil {
		return "", "", err
	}
	tags, versions := versionsOf(all, filter)
	ranked := within.Rank(versions)
	if len(ranked) == 0 {
		return "", "", fmt.Errorf("%s: %w", oci.URL(r.name), within.Miss(versions))
	}
	// A listing has no dates to break a tie with.
	tag = tags[ranked[0][0]]
	digest, err = r.digest(ctx, tag)
	return tag, digest, err
}

func versionsOf(all []string, filter *regexp.Regexp) (tags, versions []string) {
	for _, tag := range all {
		if isVersionTag(tag) && (filter == nil || filter.MatchString(tag)) {
			tags, versions = append(tags, tag), append(versions, versionOfTag(tag))
		}
	}
	return tags, versions
}

// admit keeps a pinned digest from smuggling in a chart that the range leaves out.
// Either the chart's own version is in the range, or a tag that is names it now.
func (r *registry) admit(
	p pull,
	within semver.Range,
	filter *regexp.Regexp,
) func(context.Context, artifact.Chart) error {
	return func(ctx context.Context, chart artifact.Chart) error {
		if within.Allows(chart.Version) &&
			(filter == nil || filter.MatchString(cmp.Or(p.tag, tagOfVersion(chart.Version)))) {
			return nil
		}
		if p.tag != "" {
			if now, err := r.digest(ctx, p.tag); now == p.digest || err != nil && !transport.IsNotFound(err) {
				return err
			}
		}
		return outOfRange("the pin %s is %s, which is outside the range %s: change or remove one of them",
			joinPin(p.tag, p.digest), chart, within)
	}
}
