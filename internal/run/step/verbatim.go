package step

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
)

// expandable matches what the kubelet may replace in a container's arguments.
var expandable = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// RestoreText undoes the kubelet's expansion of $$ and $(NAME) in the flags. Tekton does not escape its parameters
// against that, so the only whole copy of a user's text is in the pod's own spec.
func (s *Step) RestoreText(ctx context.Context, flags *pflag.FlagSet) {
	key, inPod := s.Home.Pod()
	// Our templates for Argo escape their parameters themselves.
	if !inPod || os.Getenv("ARGO_CONTAINER_NAME") != "" {
		return
	}
	var pod corev1.Pod
	unread := s.Home.Client.Get(ctx, key, &pod)
	var written []string
	for _, container := range pod.Spec.Containers {
		written = append(written, container.Args...)
	}
	flags.Visit(func(flag *pflag.Flag) {
		prefix := "--" + flag.Name + "="
		received := prefix + flag.Value.String()
		if unread != nil && strings.Contains(received, "$") {
			s.Log.Warnf(
				"the parameter %s holds a $, and Kubernetes turns $$ into $. To keep it whole, "+
					"let this account get pod %s, or use a workspace",
				flag.Name, key,
			)
		}
		at := slices.IndexFunc(written, func(arg string) bool { return expandsTo(arg, received) })
		if at >= 0 && !slices.Contains(written, received) && flag.Value.Type() == "string" {
			// A string takes any text.
			_ = flag.Value.Set(strings.TrimPrefix(written[at], prefix))
		}
	})
}

// expandsTo says whether the kubelet may have made received of written. It knows only some of this process's
// variables, so a reference may have been replaced or not.
func expandsTo(written, received string) bool {
	for {
		at := expandable.FindStringIndex(written)
		if at == nil {
			return written == received
		}
		rest, ok := strings.CutPrefix(received, written[:at[0]])
		reference := written[at[0]:at[1]]
		forms := []string{"$"}
		if reference != "$$" {
			forms = []string{reference}
			if value, set := os.LookupEnv(reference[2 : len(reference)-1]); set {
				forms = append(forms, value)
			}
		}
		form := slices.IndexFunc(forms, func(form string) bool { return strings.HasPrefix(rest, form) })
		if !ok || form < 0 {
			return false
		}
		written, received = written[at[1]:], rest[len(forms[form]):]
	}
}
