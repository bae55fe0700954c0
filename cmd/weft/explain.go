package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

func (a *app) explainCommand() *cobra.Command {
	var options host.Options
	command := &cobra.Command{
		Use:   "explain PIPELINE",
		Short: "Print the optimised plan",
		Long: `Print the plan that a run would follow, after filters are pushed down and unused columns are dropped.
With --analyze, run it too and show where the time goes. No target is written, and no mark moves.
For Spark, list what runs in weft's worker too; --format sql prints what Spark is given.`,
		Example: `  weft explain orders.toml
  weft explain orders.toml --analyze
  weft explain orders.toml --format mermaid > orders.mmd
  weft explain orders.toml --format sql`,
		Args: pipelineArgs(0),
	}
	runFlags(command, &options)
	engineFlags(command, &options)
	as := choiceFlag(command, "format", "how to print the plan", string(host.PlanText), string(host.PlanMermaid), string(host.PlanSQL))
	analyze := command.Flags().Bool("analyze", false, "run the plan without writing, and show its rows, time and memory")
	command.Flags().BoolVar(&a.result.wanted, "json", false, "with --analyze, print the figures as JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		for _, flag := range []string{"json", "memory", "spill-dir", "batch-rows"} {
			if !*analyze && command.Flags().Changed(flag) {
				return usageError(fmt.Errorf("--%s needs --analyze", flag))
			}
		}
		if *analyze && *as != string(host.PlanText) {
			return usageError(errors.New("--analyze prints text, or JSON with --json: leave out --format"))
		}
		p, err := a.loadOne(args[0], options)
		if err != nil {
			return err
		}
		if *analyze {
			return a.analyze(command.Context(), p)
		}
		text, err := p.Explain(command.Context(), host.PlanFormat(*as))
		if err != nil {
			return err
		}
		return a.printLines(text)
	}
	return command
}

// analyze shows the figures of a plan that failed or ran out of time too, as far as it came.
func (a *app) analyze(ctx context.Context, p *host.Pipeline) error {
	report, err := p.Analyze(ctx)
	if report == nil {
		return err
	}
	if a.result.reports = []*host.Report{report}; a.result.wanted {
		return err
	}
	return cmp.Or(err, a.printLines(report.Timings.Plan+"\n"+timingsText(a.result.start, report)))
}

func (a *app) printLines(text string) error {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	_, err := io.WriteString(a.screen.beside(a.stdout), out.String())
	return err
}
