package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

func (a *app) stateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "state",
		Short: "Show and move the marks of an incremental pipeline",
		Long: `Show and move the marks that say how far each target has read each incremental node.
A mark is moved by a commit of its own, which changes no row.`,
		Example: `  weft state show orders.toml
  weft state set orders.toml --from 2026-01-01
  weft state reset orders.toml events --target out`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	var from string
	var set *cobra.Command
	set = a.marksCommand("set PIPELINE [NODE] --from VALUE", "Make the next run read every row from a value on",
		"  weft state set orders.toml --from 2026-01-01\n  weft state set orders.toml changes --from 50000 --target history",
		func(p *host.Pipeline, ctx context.Context, choice host.MarkChoice) error {
			if !set.Flags().Changed("from") {
				return usageError(errors.New("say where the next run starts, with --from"))
			}
			return p.SetMarks(ctx, choice, from)
		})
	set.Flags().StringVar(&from, "from", "", "the least `VALUE` of the watermark's column to read")
	command.AddCommand(
		a.marksCommand("show PIPELINE [NODE]", "List the marks", "  weft state show orders.toml\n  weft state show orders.toml --json", nil),
		set,
		a.marksCommand("reset PIPELINE [NODE]", "Forget marks, so that the next run reads as the first did",
			"  weft state reset orders.toml\n  weft state reset orders.toml changes --target history", (*host.Pipeline).ResetMarks),
	)
	return command
}

// marksCommand prints the chosen marks, after a change if there is one.
func (a *app) marksCommand(use, short, example string, change func(*host.Pipeline, context.Context, host.MarkChoice) error) *cobra.Command {
	var options host.Options
	var choice host.MarkChoice
	command := &cobra.Command{Use: use, Short: short, Example: example, Args: pipelineArgs(1)}
	planFlags(command, &options)
	command.Flags().StringVar(&choice.Target, "target", "", "only the marks of the target node with this `NAME`")
	asJSON := command.Flags().Bool("json", false, "print the marks as JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		p, err := a.loadOne(args[0], options)
		if choice.Node = optionalArg(args, 1); err == nil && change != nil {
			err = change(p, command.Context(), choice)
		}
		if err != nil {
			return err
		}
		marks, err := p.Marks(command.Context(), choice)
		if err != nil {
			return err
		}
		return a.printMarks(marks, *asJSON)
	}
	return command
}

func (a *app) printMarks(marks []host.Mark, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(map[string]any{"version": resultVersion, "marks": marks})
	}
	return printList(a, marks, "", []string{"NODE", "TARGET", "TABLE", "MARK", "NEXT RUN"}, func(m host.Mark) []string {
		next := "from the beginning"
		if m.Column != "" {
			next = m.Column + " >= " + m.From
		} else if m.Position != "" {
			next = "what is new"
		}
		if m.Remembered > 0 {
			next += ", less " + strconv.Itoa(m.Remembered) + " loaded"
		}
		return []string{m.Node, m.Target, m.Table, cmp.Or(m.Position, "none"), next}
	})
}
