package apply

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// The API server tells a few things in words alone, with no reason or field for them. This file is the only place
// that reads those words, for package drift too.

var (
	refusesDryRun = regexp.MustCompile(
		`(?i)\b(not support|not supported|unsupported)\b.{0,20}dry.?run|dry.?run.{0,40}\b(not supported|unsupported)`,
	)
	exceedsQuota    = regexp.MustCompile(`is forbidden: exceeded quota: `)
	lacksParameters = regexp.MustCompile(`failed to configure binding: no params found`)
	barsAnyPod      = regexp.MustCompile(
		`is forbidden: \[?(violates PodSecurity |failed quota: |m(ax|in)imum \S+ usage per )`,
	)
	unansweredWebhook = regexp.MustCompile(`failed calling webhook "([^"]*)"`)
	failedConversion  = regexp.MustCompile(`conversion webhook(?: for ([^/\s]+)/\S+, Kind=(\w+))?`)
	calledService     = regexp.MustCompile(`Post "https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc[:/?"]`)
	neverChanges      = regexp.MustCompile(`immutable|may not change|cannot change|updates to statefulset spec`)
)

// A message may quote an object's values. What these match never does.
var (
	lacksPermission = regexp.MustCompile(
		`User "[^"]*" cannot \w+ resource "[^"]*" in API group "[^"]*"( in the namespace "[^"]*")?`,
	)
	admissionRule = regexp.MustCompile(`admission webhook "[^"]*"|ValidatingAdmissionPolicy '[^']*'`)
	builtInRule   = regexp.MustCompile(
		`exceeded quota|violates PodSecurity|` +
			`attempting to grant RBAC permissions not currently held|is being terminated`,
	)
)

// The code 500 is the API server's for any error that it has no reason for, and a webhook may choose any code.
var (
	deniedByWebhook = regexp.MustCompile(`^admission webhook "[^"]*" denied the request`)
	lostItsStorage  = regexp.MustCompile(`rpc error: code = (Unavailable|DeadlineExceeded|Canceled|Aborted)|` +
		`etcdserver: (request timed out|leader changed|no leader|not leader|not capable|too many requests|` +
		`server stopped|request cancelled|unhealthy cluster|mvcc: database space exceeded|no space)|` +
		`context (deadline exceeded|canceled)|resource quota evaluation timed out|storage is \(re\)initializing`)
	stillStarting = regexp.MustCompile(`is forbidden: not yet ready to handle request$`)
)

// IsOutage says whether the API server has answered that it, its storage or a webhook is out of service.
// Such an answer says nothing about the object that was sent. A webhook's denial is none, whatever its code.
func IsOutage(err error) bool {
	if deniedByWebhook.MatchString(serverMessage(err)) {
		return false
	}
	switch statusOf(err).Code {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusInternalServerError:
		return apierrors.IsServerTimeout(err) || WebhookIsDown(err) || lostItsStorage.MatchString(serverMessage(err))
	}
	return apierrors.IsForbidden(err) && stillStarting.MatchString(serverMessage(err))
}

// Webhook is an admission or conversion webhook. The zero value stands for none.
type Webhook struct {
	// A conversion webhook has no name, and goes by the kind that it converts, as in "Certificate.cert-manager.io".
	Name string
	// Service is empty if the webhook is called by URL.
	Service types.NamespacedName
}

// UnansweredWebhook returns the webhook that a message of the API server says it could not call.
func UnansweredWebhook(message string) (webhook Webhook) {
	if deniedByWebhook.MatchString(message) {
		return Webhook{}
	}
	if found := unansweredWebhook.FindStringSubmatch(message); found != nil {
		webhook.Name = found[1]
	} else if found := failedConversion.FindStringSubmatch(message); found != nil {
		webhook.Name = schema.GroupKind{Group: found[1], Kind: found[2]}.String()
	}
	if found := calledService.FindStringSubmatch(message); found != nil && webhook.Name != "" {
		webhook.Service = types.NamespacedName{Name: found[1], Namespace: found[2]}
	}
	return webhook
}

// DownWebhook is UnansweredWebhook for the error of a request.
func DownWebhook(err error) Webhook {
	if !IsOutage(err) {
		return Webhook{}
	}
	return UnansweredWebhook(serverMessage(err))
}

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

// MissingPermission returns the words in which RBAC names who may not do what, or "" for any other error.
func MissingPermission(err error) string {
	if !apierrors.IsForbidden(err) {
		return ""
	}
	return lacksPermission.FindString(serverMessage(err))
}

// FailedWebhookCall returns the words that name an admission webhook which did not answer, or "".
func FailedWebhookCall(err error) string { return unansweredWebhook.FindString(serverMessage(err)) }

// WebhookIsDown tells an admission or conversion webhook that could not be called from one that refused.
func WebhookIsDown(err error) bool {
	return FailedWebhookCall(err) != "" || failedConversion.MatchString(serverMessage(err))
}

// DenyingAdmissionRule names the admission webhook or the policy that denied a request, or returns "".
func DenyingAdmissionRule(err error) string { return admissionRule.FindString(serverMessage(err)) }

// DenyingBuiltInRule returns the words for a quota, a Pod Security level, RBAC's check of escalation or a
// terminating namespace, if one of them forbade a request, or "".
func DenyingBuiltInRule(err error) string {
	if !apierrors.IsForbidden(err) {
		return ""
	}
	return builtInRule.FindString(serverMessage(err))
}

// SaysImmutable says whether a field was refused because it can't be changed.
func SaysImmutable(cause metav1.StatusCause) bool { return neverChanges.MatchString(cause.Message) }

func serverMessage(err error) string { return statusOf(err).Message }
