package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host"
)

func (a *app) pluginShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Show an extension's classes, properties, functions, limits and grants",
		Example: `  weft plugin show shout`,
		Args:    cobra.ExactArgs(1),
		RunE: a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
			extension, offered, err := w.DescribeExtension(command.Context(), args[0])
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			showRegistration(table, extension)
			if offered != nil {
				showOffer(table, extension, offered)
			}
			if err := table.Flush(); err != nil || extension.Problem == nil {
				return err
			}
			return usageError(extension.Problem)
		}),
	}
}

func showLine(to io.Writer, cells ...string) {
	fmt.Fprintln(to, strings.TrimRight(strings.Join(each(cells, printable), "\t"), "\t"))
}

func showRegistration(to io.Writer, e host.Extension) {
	showLine(to, "name", e.Name)
	showLine(to, "runtime", e.Runtime)
	if e.Sandboxed {
		showLine(to, "sandboxed", "yes")
	} else {
		showLine(to, "sandboxed", "no: it runs with the rights of whoever runs weft")
	}
	if e.Interpreter != "" {
		showLine(to, "interpreter", e.Interpreter)
	}
	showLine(to, "sha256", e.SHA256)
	showLine(to, "domains", cmp.Or(strings.Join(e.Domains, ", "), "none"))
	showLine(to, "files", cmp.Or(e.Files, "none"))
	showLine(to, "limits", e.Limits.String())
}

func showOffer(to io.Writer, e host.Extension, offered *abi.Module) {
	if offered.Description != "" {
		showLine(to, "description", offered.Description)
	}
	for _, class := range offered.Classes {
		showHeading(to, "class "+class.Name, class.Description)
		for _, alias := range slices.Sorted(maps.Keys(e.Aliases)) {
			if strings.EqualFold(e.Aliases[alias], class.Name) {
				showLine(to, "  alias "+alias)
			}
		}
		if class.MaxInputs > class.MinInputs {
			showLine(to, fmt.Sprintf("  takes %d to %d inputs", class.MinInputs, class.MaxInputs))
		} else if class.MinInputs > 1 {
			showLine(to, fmt.Sprintf("  takes %d inputs", class.MinInputs))
		}
		if class.NeedsOutput {
			showLine(to, "  needs the node's output")
		}
		for _, p := range class.Properties {
			showLine(to, "  property "+p.Name, p.Type.String(), propertyUse(p), p.Description)
		}
	}
	for _, f := range offered.Functions {
		args := each(f.Args, func(arg abi.Field) string { return strings.TrimSpace(arg.Name + " " + arg.Type.String()) })
		showHeading(to, fmt.Sprintf("function %s.%s(%s) %s", e.Name, f.Name, strings.Join(args, ", "), f.Result), f.Description)
	}
}

func showHeading(to io.Writer, heading, description string) {
	showLine(to)
	showLine(to, heading)
	if description != "" {
		showLine(to, "  "+description)
	}
}

func propertyUse(p abi.Property) string {
	use := "optional"
	if p.Required && p.Default == nil {
		use = "required"
	}
	switch v := p.Default; {
	case p.Secret:
		return use + ", secret"
	case v == nil:
		return use
	case p.Type == abi.PropertyInteger:
		return fmt.Sprint("default ", v.Int)
	case p.Type == abi.PropertyFloat:
		return fmt.Sprint("default ", v.Float)
	case p.Type == abi.PropertyBoolean:
		return fmt.Sprint("default ", v.Bool)
	}
	return "default " + cmp.Or(strings.Join(each(p.Default.Texts, strconv.Quote), ", "), "empty")
}
