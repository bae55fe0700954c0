package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

func (a *app) runCommand() *cobra.Command {
	var options host.Options
	var tags []string
	var cpuProfile string
	command := &cobra.Command{
		Use:   "run PIPELINE...",
		Short: "Build the targets of pipelines",
		Long: `Build the targets of pipelines, side by side, each pipeline after those whose files or tables it reads.
A pipeline that fails, is interrupted or runs out of time changes none of its targets.
A failure stops only the pipelines that read its output.`,
		Example: `  weft run orders.toml
  weft run orders.toml --set day=2026-01-31 --memory 2GiB
  weft run pipelines/ --json > report.json
  weft run --tag finance
  weft run orders.toml --cluster production`,
		Args: func(command *cobra.Command, args []string) error {
			if len(tags) > 0 {
				return nil
			}
			return pipelineArgs(-1)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			stop, err := startCPUProfile(cpuProfile)
			if err != nil {
				return usageError(err)
			}
			defer func() { err = cmp.Or(err, stop()) }()
			pipelines, err := a.loadOrAll(args, options)
			if err == nil {
				pipelines, err = tagged(pipelines, tags)
			}
			if err != nil {
				return err
			}
			a.result.reports, err = host.RunAll(command.Context(), pipelines)
			if len(pipelines) > 1 && len(a.result.reports) > 0 && !a.result.wanted {
				a.closing = tally(a.result.reports, len(pipelines))
			}
			return err
		},
	}
	runFlags(command, &options)
	engineFlags(command, &options)
	tagFlag(command, &tags)
	command.Flags().BoolVar(&options.FullRefresh, "full-refresh", false, "build each table anew from its input, and forget its marks")
	command.Flags().BoolVar(&options.Profile, "profile", false, "show where the time and memory went, by phase, node and operator")
	command.Flags().StringVar(&cpuProfile, "cpu-profile", "", "write a profile of weft's own code to `FILE`, for go tool pprof")
	command.Flags().BoolVar(&a.result.wanted, "json", false, "print the outcome, rows and times as JSON")
	return command
}

func (a *app) checkCommand() *cobra.Command {
	var options host.Options
	var tags []string
	command := &cobra.Command{
		Use:   "check [PIPELINE...]",
		Short: "Report every error that can be found without running",
		Long: `Report every error that can be found from the pipelines and the schemas of their sources.
With no argument, check all the pipelines of the workspace.
For Spark, also report what cannot run there. No Spark is needed for that.`,
		Example: `  weft check
  weft check orders.toml --set day=2026-01-31`,
		RunE: func(command *cobra.Command, args []string) error {
			return a.check(command.Context(), args, tags, options)
		},
	}
	planFlags(command, &options)
	engineFlags(command, &options)
	tagFlag(command, &tags)
	command.Flags().BoolVar(&a.result.wanted, "json", false, "print the errors and warnings as JSON")
	return command
}

func tagFlag(command *cobra.Command, tags *[]string) {
	command.Flags().StringArrayVar(tags, "tag", nil, "take only the pipelines with this `TAG`; may be repeated, for any of several")
}

// loadOrAll takes no argument to mean the whole workspace.
func (a *app) loadOrAll(args []string, options host.Options) ([]*host.Pipeline, error) {
	if len(args) == 0 {
		w, err := host.Open(".", a.registry)
		if err != nil {
			return nil, err
		}
		args = []string{w.Root()}
	}
	return a.load(args, options)
}

// tagged returns the pipelines that have one of the tags, or all if there is none. A tag that none has is a mistake.
func tagged(pipelines []*host.Pipeline, tags []string) (chosen []*host.Pipeline, err error) {
	var known []string
	for _, p := range pipelines {
		own := p.Info().Tags
		if len(tags) == 0 || slices.ContainsFunc(own, func(tag string) bool { return slices.Contains(tags, tag) }) {
			chosen = append(chosen, p)
		}
		known = append(known, own...)
	}
	slices.Sort(known)
	for _, tag := range tags {
		if !slices.Contains(known, tag) {
			return nil, usageError(diag.Errorf(diag.Span{}, "no pipeline has the tag %q", tag).WithHint(diag.Suggest(tag, slices.Compact(known))))
		}
	}
	return chosen, nil
}

// tally is the last line of a run of several pipelines.
func tally(reports []*host.Report, pipelines int) string {
	counts := map[host.Status]int{}
	for _, report := range reports {
		counts[report.Status]++
	}
	var parts []string
	for _, status := range []host.Status{host.Succeeded, host.Failed, host.Cancelled, host.Skipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if waiting := pipelines - len(reports); waiting > 0 {
		parts = append(parts, fmt.Sprintf("%d not started", waiting))
	}
	return fmt.Sprintf("%d pipelines: %s\n", pipelines, strings.Join(parts, ", "))
}

func (a *app) check(ctx context.Context, args, tags []string, options host.Options) error {
	pipelines, loadErr := a.loadOrAll(args, options)
	chosen, tagErr := tagged(pipelines, tags)
	problems := []error{cmp.Or(loadErr, tagErr)}
	for _, p := range chosen {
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
