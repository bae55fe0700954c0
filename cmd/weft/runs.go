package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

// recordedRun is a run as weft run --json prints it, with its error.
type recordedRun struct {
	runJSON
	Error   string `json:"error,omitempty"`
	Actor   string `json:"actor,omitempty"`
	Attempt int    `json:"attempt"`
	// Log is given only for a run that is asked for by its id.
	Log    []logLine `json:"log,omitempty"`
	report *host.Report
}

type logLine struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	Level  string    `json:"level"`
	Node   string    `json:"node,omitempty"`
	Text   string    `json:"text"`
}

func (a *app) runsCommand() *cobra.Command {
	var filter host.RunFilter
	command := &cobra.Command{
		Use:   "runs [ID]",
		Short: "List the latest runs, or show one",
		Long:  "List the latest runs, the newest first, or show the one whose id starts or ends with ID, and its log.",
		Example: `  weft runs
  weft runs --pipeline orders --limit 0 --json
  weft runs 5f0c2a91`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	flags.StringVar(&filter.Pipeline, "pipeline", "", "list only the runs of the pipeline with this `NAME`")
	flags.Int64Var(&filter.Limit, "limit", 20, "list at most `N` runs; 0 is all")
	return answering(a, command, "runs", func(command *cobra.Command, w *host.Workspace, args []string) ([]recordedRun, error) {
		switch {
		case filter.Limit < 0:
			return nil, usageError(errors.New("--limit must not be negative; 0 is all runs"))
		case len(args) == 0:
			runs, err := w.Runs(command.Context(), filter)
			return each(runs, recordedToJSON), err
		case flags.Changed("pipeline") || flags.Changed("limit"):
			return nil, usageError(errors.New("--pipeline and --limit are for the list, so they do not go with an id"))
		}
		run, err := w.FindRun(command.Context(), args[0])
		if err != nil {
			return nil, err
		}
		shown := recordedToJSON(run)
		log, err := w.RunLog(command.Context(), run.RunID, 0)
		shown.Log = each(log, func(entry host.RunLogEntry) logLine { return logLine(entry) })
		return []recordedRun{shown}, err
	}, func(runs []recordedRun) error {
		if flags.NArg() > 0 {
			return a.printRun(runs[0])
		}
		return printList(a, runs, "There are no runs.", []string{"ID", "PIPELINE", "STATUS", "STARTED", "TIME", "ERROR"}, func(r recordedRun) []string {
			reason, _, _ := strings.Cut(r.Error, "\n")
			return []string{r.RunID, r.Domain + "/" + r.Pipeline, string(r.Status), timeText(r.Started), durationText(r.report.Elapsed), cut(reason, 100)}
		})
	})
}

func recordedToJSON(run host.RecordedRun) recordedRun {
	return recordedRun{runJSON: runToJSON(&run.Report), Error: run.Error, Actor: run.Actor, Attempt: run.Attempt, report: &run.Report}
}

func (a *app) printRun(r recordedRun) error {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "%-9s %s\n", label, printable(value)) }
	line("run", r.RunID)
	line("pipeline", fmt.Sprintf("%s/%s (%s)", r.Domain, r.Pipeline, r.File))
	line("status", string(r.Status))
	line("engine", strings.TrimSpace(string(r.Engine)+" "+r.Cluster))
	line("started", timeText(r.Started))
	if r.Actor != "" {
		line("by", fmt.Sprintf("%s, attempt %d", r.Actor, r.Attempt))
	}
	line("run time", timeText(r.RunTime))
	line("took", durationText(r.report.Elapsed))
	for reason := range strings.Lines(r.Error) {
		line("error", strings.TrimSuffix(reason, "\n"))
	}
	for _, node := range nodeLines(r.report) {
		text.WriteString(node + "\n")
	}
	if len(r.Log) > 0 {
		text.WriteString("\n")
	}
	for _, entry := range r.Log {
		if entry.Node != "" {
			entry.Text = entry.Node + ": " + entry.Text
		}
		for part := range strings.Lines(entry.Text) {
			fmt.Fprintf(&text, "%s  %-7s  %s\n", timeText(entry.Time), entry.Level, printable(strings.TrimSuffix(part, "\n")))
		}
	}
	_, err := io.WriteString(a.stdout, text.String())
	return err
}
