package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

func (a *app) auditCommand() *cobra.Command {
	var filter host.AuditFilter
	command := &cobra.Command{
		Use:   "audit",
		Short: "List who changed pipelines, tables, extensions, grants and tokens",
		Long: `List the audit trail, the newest first: one line for each field that was created, updated or deleted.

A file that was changed without weft is recorded when it is next looked at, as now. Its lines say
who noticed the change, and not who made it. --json has the values in full.`,
		Example: `  weft audit
  weft audit --kind grant --since "7 days"
  weft audit --kind table --name mart.orders --limit 0 --json`,
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	flags.Var(flagValue{kind: strings.Join(host.AuditKinds(), "|"), set: func(kind string) error {
		if filter.Kinds = append(filter.Kinds, kind); !slices.Contains(host.AuditKinds(), kind) {
			return errors.New(diag.Suggest(kind, host.AuditKinds()))
		}
		return nil
	}}, "kind", "only changes to things of this kind; may be repeated")
	_ = command.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(host.AuditKinds(), cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&filter.Name, "name", "", "only changes to the pipeline, table, extension or token with this `NAME`")
	flags.StringVar(&filter.Actor, "actor", "", "only changes that this `ACTOR` made or noticed")
	domainFlag(command, &filter.Domains, "only changes in this domain; may be repeated")
	flags.Var(parsed("WHEN", &filter.Since, parseSince), "since", `only changes since a time, a day in UTC, or a while ago, such as "7 days"`)
	flags.Int64Var(&filter.Limit, "limit", 50, "list at most `N` entries; 0 is all")
	return answering(a, command, "entries", func(command *cobra.Command, w *host.Workspace, _ []string) ([]host.AuditEntry, error) {
		if filter.Limit < 0 {
			return nil, usageError(errors.New("--limit must not be negative; 0 is all entries"))
		}
		if err := w.NoticeChanges(command.Context()); err != nil {
			a.screen.print(diag.Warningf(diag.Span{}, "the latest changes to files may be missing: %v", err).Render(a.screen.colour))
		}
		return orEmpty(w.Audit(command.Context(), filter))
	}, a.printAudit)
}

func (a *app) printAudit(entries []host.AuditEntry) error {
	const widestValue = 48
	headings := []string{"TIME", "ACTOR", "ACTION", "KIND", "NAME", "DOMAIN", "FIELD", "OLD", "NEW"}
	return printList(a, entries, "There are no such entries.", headings, func(e host.AuditEntry) []string {
		if e.Noticed {
			e.Actor = "noticed by " + e.Actor
		}
		return []string{timeText(e.Time), e.Actor, e.Action, e.Kind, e.Name, e.Domain, e.Field, cut(e.Old, widestValue), cut(e.New, widestValue)}
	})
}

func parseSince(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339Nano, time.DateOnly} {
		if since, err := time.Parse(layout, text); err == nil {
			return since, nil
		}
	}
	ago, err := host.ParseDuration(text)
	if err != nil {
		return time.Time{}, errors.New(`write a time such as 2026-01-31T02:00:00Z, a day such as 2026-01-31, or a while such as "7 days"`)
	}
	return time.Now().Add(-ago), nil
}
