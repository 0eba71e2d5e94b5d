package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// addCompletion tells cobra what the arguments and flags of command, and of all beneath it, may be.
func (a *app) addCompletion(command *cobra.Command) {
	switch words := strings.Fields(strings.NewReplacer("[", "", "]", "", "--dry-run", "").Replace(command.Use)); {
	case command.ValidArgsFunction != nil || command.HasSubCommands():
	case len(words) > 1 && words[1] == "NAME":
		command.ValidArgsFunction = a.completeRelease
	case len(words) > 1 && words[1] == "PATH":
		command.ValidArgsFunction = completeFolder
	case len(words) == 1 || words[1] == "KIND/NAME":
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	namespaces := func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return startingWith(
			typed,
			a.objectNames(command.Context(), corev1.SchemeGroupVersion.WithKind("NamespaceList"), ""),
		)
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"namespace": namespaces, "helmrun-namespace": namespaces, "watch-namespace": namespaces,
		"context": a.completeContext, "output": completeFormat, "engines": completeEngines,
		"dist": completeFolder, "output-dir": completeFolder, "cache-dir": completeFolder,
		"color": cobra.FixedCompletions([]string{"auto", "always", "never"}, cobra.ShellCompDirectiveNoFileComp),
	} {
		// It fails only for a flag that the command lacks, or has from its parent.
		_ = command.RegisterFlagCompletionFunc(name, complete)
	}
	for _, child := range command.Commands() {
		a.addCompletion(child)
	}
}

// completeRelease completes the NAME of a HelmRelease or a set, or NAMESPACE/NAME once the slash is typed.
func (a *app) completeRelease(
	command *cobra.Command,
	args []string,
	typed string,
) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	namespace, prefix := a.defaultNamespace(), ""
	if before, _, qualified := strings.Cut(typed, "/"); qualified {
		namespace, prefix = before, before+"/"
	}
	found := a.objectNames(command.Context(), helmv2.GroupVersion.WithKind("HelmReleaseList"), namespace)
	if strings.Contains(command.Long, setHelp) {
		found = append(
			found,
			a.objectNames(command.Context(), v1alpha1.GroupVersion.WithKind("HelmReleaseSetList"), namespace)...)
	}
	for i := range found {
		found[i] = prefix + found[i]
	}
	return startingWith(typed, found)
}

// objectNames returns none where it fails, as there is nobody to tell.
func (a *app) objectNames(ctx context.Context, listKind schema.GroupVersionKind, namespace string) []string {
	cluster, err := a.connect()
	if err != nil {
		return nil
	}
	found, _ := glance(ctx, func(ctx context.Context) (found []string, err error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(listKind)
		err = cluster.Client.List(ctx, list, client.InNamespace(namespace))
		for _, item := range list.Items {
			found = append(found, item.Name)
		}
		return found, err
	})
	return found
}

func (a *app) completeContext(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := a.config().RawConfig()
	return startingWith(typed, slices.Sorted(maps.Keys(config.Contexts)))
}

// completeFormat reads the formats from the flag's help, which lists them first, as in "text, json or yaml".
func completeFormat(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	list, _, _ := strings.Cut(command.Flag("output").Usage, ";")
	return startingWith(typed, strings.Split(strings.Replace(list, " or ", ", ", 1), ", "))
}

func completeEngines(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	chosen := typed[:strings.LastIndex(typed, ",")+1]
	var lists []string
	for _, engine := range []string{names.TektonEngine, names.ArgoEngine, names.LocalEngine} {
		if !strings.Contains(chosen, engine) {
			lists = append(lists, chosen+engine)
		}
	}
	return startingWith(typed, lists)
}

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func startingWith(typed string, candidates []string) ([]string, cobra.ShellCompDirective) {
	matches := slices.DeleteFunc(candidates, func(one string) bool { return !strings.HasPrefix(one, typed) })
	return matches, cobra.ShellCompDirectiveNoFileComp
}
