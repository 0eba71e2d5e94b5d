package apply

import (
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The API server tells a few things in words alone, with no reason or field for them. This file is the only place
// that reads those words, and a test on a real server pins each of them.

var (
	refusesDryRun = regexp.MustCompile(
		`(?i)\b(not support|not supported|unsupported)\b.{0,20}dry.?run|dry.?run.{0,40}\b(not supported|unsupported)`,
	)
	exceedsQuota    = regexp.MustCompile(`is forbidden: exceeded quota: `)
	lacksParameters = regexp.MustCompile(`failed to configure binding: no params found`)
	barsAnyPod      = regexp.MustCompile(
		`is forbidden: \[?(violates PodSecurity |failed quota: |m(ax|in)imum \S+ usage per )`,
	)
)

// unknownField returns the path that a warning of an unknown field names.
func unknownField(warning string) (path string, found bool) {
	quoted, found := strings.CutPrefix(warning, "unknown field ")
	if path, err := strconv.Unquote(quoted); err == nil {
		return path, found
	}
	return quoted, found
}

// RefusesDryRun says whether a request was refused only for being a dry run, by a webhook or an aggregated API.
func RefusesDryRun(err error) bool { return refusesDryRun.MatchString(serverMessage(err)) }

// ExceedsQuota says whether a ResourceQuota has no room for an object. Quota is the last check that is made.
func ExceedsQuota(err error) bool {
	return apierrors.IsForbidden(err) && exceedsQuota.MatchString(serverMessage(err))
}

// BarsAnyPod says whether a pod was refused by a rule that holds whoever creates it, and whenever:
// the Pod Security level, a LimitRange, or a quota's demand for requests and limits.
func BarsAnyPod(err error) bool {
	return apierrors.IsForbidden(err) && barsAnyPod.MatchString(serverMessage(err))
}

// LacksPolicyParameters says whether an admission policy denies a request because its parameter object is missing.
func LacksPolicyParameters(err error) bool { return lacksParameters.MatchString(serverMessage(err)) }

func serverMessage(err error) string { return statusOf(err).Message }
