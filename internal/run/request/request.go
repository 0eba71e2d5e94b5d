// Package request asks the controller to reconcile or roll back HelmReleases, by annotating them.
// It runs no Helm action, so its account needs no right to what a release installs.
package request

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/request/affected"
	"github.com/helmrun/helmrun/internal/run/step"
)

// Options configures the step.
type Options struct {
	// URLs are those of the repositories that were pushed to, with white space between them.
	URLs      string
	Namespace string
	// HelmRelease is namespace/name, and takes the place of URLs.
	HelmRelease string
	Rollback    string
	// Patience is how long to wait for an earlier request that a new one would cancel.
	Patience  time.Duration
	CountFile string
}

// AddFlags defines the step's flags.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.URLs, "urls", "",
		"`URLs` of the repositories that changed, with white space between them; one in a registry begins with oci://")
	fs.StringVar(&o.Namespace, "namespace", "",
		"with --urls, look only at the HelmReleases and sources in this `namespace`")
	fs.StringVar(&o.HelmRelease, "helmrelease", "", "in place of --urls, one HelmRelease, as `namespace/name`")
	fs.StringVar(&o.Rollback, "rollback", "",
		"ask for --helmrelease to be rolled back to this `revision`: a number, or previous")
	fs.DurationVar(&o.Patience, "patience", time.Minute,
		"how long to wait for an open request to force or reset, which a new request would cancel")
	fs.StringVar(&o.CountFile, "count-file", "", "`file` to write the number of annotated HelmReleases to")
}

// Run is the step.
func (o *Options) Run(ctx context.Context, s *step.Step) error {
	count, err := o.request(ctx, s)
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf(
			"%w\nThe run's service account needs the ClusterRole helmrun-requester, or the same rights: "+
				"see docs/guides/webhooks.md",
			err,
		)
	}
	if o.CountFile != "" {
		err = errors.Join(err, os.WriteFile(o.CountFile, []byte(strconv.Itoa(count)), 0o644))
	}
	return err
}

func (o *Options) request(ctx context.Context, s *step.Step) (int, error) {
	ask, find := reconcile, o.byURLs
	switch hasURLs := strings.TrimSpace(o.URLs) != ""; {
	case hasURLs == (o.HelmRelease != ""):
		return 0, errors.New("give exactly one of the parameters urls and helmrelease")
	case hasURLs && o.Rollback != "":
		return 0, errors.New("a rollback is for one release: give the parameter helmrelease in place of urls")
	case !hasURLs && o.Namespace != "":
		return 0, errors.New("the parameter namespace goes with urls: leave it out, as helmrelease is namespace/name")
	case !hasURLs:
		find = o.byName
	}
	if o.Rollback != "" {
		revision, err := decide.ParseRevision(o.Rollback)
		if err != nil {
			return 0, err
		}
		ask = rollBack(revision)
	}
	releases, err := find(ctx, s)
	if err != nil {
		return 0, err
	}
	return annotateAll(ctx, s, releases, ask, o.Patience)
}

func (o *Options) byName(ctx context.Context, s *step.Step) ([]helmv2.HelmRelease, error) {
	namespace, name, _ := strings.Cut(o.HelmRelease, "/")
	if namespace == "" || name == "" {
		return nil, fmt.Errorf("the parameter helmrelease is %q, but must be namespace/name", o.HelmRelease)
	}
	releases := make([]helmv2.HelmRelease, 1)
	if err := s.Objects.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &releases[0]); err != nil {
		return nil, fmt.Errorf("reading HelmRelease %s: %w", o.HelmRelease, err)
	}
	return releases, nil
}

func (o *Options) byURLs(ctx context.Context, s *step.Step) ([]helmv2.HelmRelease, error) {
	var addresses []affected.Address
	for i, url := range strings.Fields(o.URLs) {
		address, err := affected.ParseAddress(url)
		if err != nil {
			return nil, fmt.Errorf("entry %d of the parameter urls %w", i+1, err)
		}
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
			s.Log.Infof("pushed", "%s", address)
		}
	}
	releases, err := affected.Releases(ctx, s.Objects, o.Namespace, addresses)
	if err == nil && len(releases) == 0 {
		s.Log.Infof("done", "no HelmRelease takes its chart from there")
	}
	return releases, err
}
