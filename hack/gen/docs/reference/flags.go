package reference

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/platform/flags"
)

func commands(context.Context, string) (string, error) {
	root := cli.Command()
	root.InitDefaultCompletionCmd()
	p := newPage(
		"the command's help",
		"Flags of helmrun",
		"[The command](commands.md) says what each does in full. Every command takes these:",
	)
	if err := p.flags(root.PersistentFlags().FlagUsages()); err != nil {
		return "", err
	}
	for _, command := range root.Commands() {
		if err := p.command(command); err != nil {
			return "", fmt.Errorf("%s: %w", command.CommandPath(), err)
		}
	}
	return p.String(), nil
}

func (p *page) command(command *cobra.Command) error {
	if command.Hidden {
		return nil
	}
	p.paragraph("## " + command.Name())
	use := command.Use
	if command.HasSubCommands() {
		var names []string
		for _, child := range command.Commands() {
			names = append(names, child.Name())
		}
		use += " (" + strings.Join(names, " | ") + ")"
	}
	p.paragraph(code("helmrun "+use) + ": " + prose(command.Short) + ".")
	return p.flags(command.LocalFlags().FlagUsages())
}

func controller(ctx context.Context, root string) (string, error) {
	p := newPage("the binary's help", "Flags of the controller", flags.Help+
		"\nThe chart sets some from [its values](values.md), and its value `env` sets any other.")
	err := p.program(ctx, root, "./cmd/helmrun-controller")
	return p.String(), err
}

func steps(ctx context.Context, root string) (string, error) {
	p := newPage(
		"the binaries' help",
		"Flags of the steps",
		"Each step is a binary in the image `helmrun-steps`, and the [StepActions](../../catalog/stepaction) pass "+
			"these flags.\n"+flags.Help,
	)
	mains, err := filepath.Glob(filepath.Join(root, "steps", "*", "main.go"))
	if err != nil {
		return "", err
	}
	for _, main := range mains {
		name := filepath.Base(filepath.Dir(main))
		p.paragraph("## " + name)
		if err := p.program(ctx, root, "./steps/"+name); err != nil {
			return "", err
		}
	}
	return p.String(), nil
}

var helpParts = regexp.MustCompile(`(?s)^(.*?)\n\nUsage:\n.*?\nFlags:\n(.*?)(?:\n\n|$)`)

// program writes what a main package's --help says. It builds as flagtest does, so that Go's cache serves both.
func (p *page) program(ctx context.Context, root, pkg string) error {
	help := exec.CommandContext(ctx, "go", "run", "-ldflags=-s -w", pkg, "--help")
	help.Dir, help.Stderr = root, os.Stderr
	output, err := help.Output()
	if err != nil {
		return fmt.Errorf("go run %s --help: %w", pkg, err)
	}
	parts := helpParts.FindStringSubmatch(string(output))
	if parts == nil {
		return fmt.Errorf(
			"the help of %s must have a description, then Usage: and Flags:, as step.Main prints them",
			pkg,
		)
	}
	p.paragraph(prose(parts[1]))
	return p.flags(parts[2])
}

var (
	continued = regexp.MustCompile(`\n {8,}`)
	flagLine  = regexp.MustCompile(`^ +((?:-\w, )?--\S+(?: \S+)*)  +(.+?)(?: \(default (.*)\))?$`)
)

// flags makes a table of what pflag prints.
func (p *page) flags(usage string) error {
	var rows [][]string
	for line := range strings.Lines(continued.ReplaceAllString(usage, " ")) {
		parts := flagLine.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		if parts == nil {
			return fmt.Errorf("%q is not a flag and its description", line)
		}
		rows = append(rows, []string{
			code(strings.TrimSuffix(parts[1], "[=true|false]")),
			code(strings.Trim(parts[3], `"[]`)),
			prose(parts[2]),
		})
	}
	p.table([]string{"Flag", "Default", "Meaning"}, rows)
	return nil
}
