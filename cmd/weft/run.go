package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

func (a *app) runCommand() *cobra.Command {
	var options host.Options
	command := &cobra.Command{
		Use:   "run PIPELINE...",
		Short: "Build the targets of pipelines",
		Long: `Build the targets of pipelines, each pipeline after those whose files or tables it reads.
A pipeline that fails, is interrupted or runs out of time changes none of its targets.`,
		Example: `  weft run orders.toml
  weft run orders.toml --set day=2026-01-31 --memory 2GiB
  weft run pipelines/*.toml --json > report.json`,
		Args: pipelineArgs(-1),
		RunE: func(command *cobra.Command, args []string) error {
			pipelines, err := a.load(args, options)
			if err != nil {
				return err
			}
			a.result.reports, err = host.RunAll(command.Context(), pipelines)
			for _, report := range a.result.reports {
				if !a.result.wanted && report.Status == host.Succeeded {
					a.screen.summary(report)
				}
			}
			return err
		},
	}
	runFlags(command, &options)
	command.Flags().BoolVar(&options.FullRefresh, "full-refresh", false, "build each table anew from its input, and forget its marks")
	command.Flags().BoolVar(&a.result.wanted, "json", false, "print the outcome, rows and times as JSON")
	return command
}

func (a *app) checkCommand() *cobra.Command {
	var options host.Options
	command := &cobra.Command{
		Use:   "check [PIPELINE...]",
		Short: "Report every error that can be found without running",
		Long: `Report every error that can be found from the pipelines and the schemas of their sources.
With no argument, check all the pipelines of the workspace.`,
		Example: `  weft check
  weft check orders.toml --set day=2026-01-31`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				w, err := host.Open(".", a.registry)
				if err != nil {
					return err
				}
				args = []string{w.Root()}
			}
			return a.check(command.Context(), args, options)
		},
	}
	planFlags(command, &options)
	command.Flags().BoolVar(&a.result.wanted, "json", false, "print the errors and warnings as JSON")
	return command
}

func (a *app) check(ctx context.Context, args []string, options host.Options) error {
	pipelines, loadErr := a.load(args, options)
	problems := []error{loadErr}
	for _, p := range pipelines {
		err := p.Check(ctx, pipelines...)
		if failure, ok := errors.AsType[*host.Error](err); ok && !failure.Invalid {
			return err
		}
		if problems = append(problems, err); err == nil && !a.result.wanted {
			a.screen.print(fmt.Sprintf("%s %s\n", a.screen.paint(green, "ok"), printable(p.Info().File)))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return usageError(err)
	}
	return nil
}
