package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/table"
)

// answering makes a command print what ask returns: with show, or under --json as the member key of one object.
func answering[T any](
	a *app, command *cobra.Command, key string, ask func(*cobra.Command, *host.Workspace, []string) (T, error), show func(T) error,
) *cobra.Command {
	asJSON := command.Flags().Bool("json", false, "print the answer as JSON")
	command.RunE = a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
		answer, err := ask(command, w, args)
		if err != nil {
			return err
		} else if !*asJSON {
			return show(answer)
		}
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(map[string]any{"version": resultVersion, key: answer})
	})
	return command
}

// printList prints a line for each item under headings, or tells the screen that there is none.
func printList[T any](a *app, items []T, none string, headings []string, cells func(T) []string) error {
	if len(items) == 0 {
		a.screen.print(none + "\n")
		return nil
	}
	rows := append([][]string{headings}, each(items, func(item T) []string { return each(cells(item), printable) })...)
	lines := each(rows, fit(rows, make([]bool, len(headings))).line)
	_, err := io.WriteString(a.stdout, strings.Join(lines, "\n")+"\n")
	return err
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func pairsText[T any](pairs map[string]T) string {
	return strings.Join(each(slices.Sorted(maps.Keys(pairs)), func(key string) string { return fmt.Sprintf("%s=%v", key, pairs[key]) }), " ")
}

// orEmpty makes JSON have [] and not null.
func orEmpty[T any](items []T, err error) ([]T, error) { return append([]T{}, items...), err }

func (a *app) tableListCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list",
		Short: "List the tables of the catalog and the warehouse",
		Example: `  weft table list
  weft table list --json`,
		Args: cobra.NoArgs,
	}
	return answering(a, command, "tables", func(command *cobra.Command, w *host.Workspace, _ []string) ([]host.TableInfo, error) {
		return orEmpty(w.Tables(command.Context()))
	}, a.printTables)
}

func (a *app) tableRebuildCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rebuild [PATH...]",
		Short: "Enter tables in the catalog, from what their own commits record",
		Long: `Enter the warehouse's tables in the catalog, and the table in each PATH. A relative PATH
starts at the workspace, as a target's path does. No table is changed.`,
		Example: `  weft table rebuild
  weft table rebuild /data/orders s3://lake/customers`,
	}
	return answering(a, command, "tables", func(command *cobra.Command, w *host.Workspace, args []string) ([]host.TableInfo, error) {
		return orEmpty(w.RebuildCatalog(command.Context(), args...))
	}, a.printTables)
}

func (a *app) printTables(tables []host.TableInfo) error {
	headings := []string{"NAME", "FORMAT", "VERSION", "UPDATED", "OWNER", "LOCATION"}
	return printList(a, tables, "There are no tables.", headings, func(t host.TableInfo) []string {
		version := strconv.FormatInt(t.Version, 10)
		if t.Problem != "" {
			version = "?"
			a.screen.print(diag.Warningf(diag.Span{}, "cannot read %s: %s", t.Name, t.Problem).Render(a.screen.colour))
		}
		return []string{t.Name, t.Format, version, timeText(t.Updated), strings.Trim(t.Domain+"/"+t.Pipeline, "/"), t.Location}
	})
}

type versionJSON struct {
	Number    int64             `json:"version"`
	Time      time.Time         `json:"time"`
	Operation string            `json:"operation"`
	Summary   map[string]string `json:"summary,omitempty"`
}

func (a *app) tableHistoryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history NAME",
		Short: "List the versions of a table that are kept, oldest first",
		Example: `  weft table history mart.orders
  weft table history mart.orders --json`,
		Args: tableArg,
	}
	return answering(a, command, "versions", func(command *cobra.Command, w *host.Workspace, args []string) ([]versionJSON, error) {
		versions, err := w.TableHistory(command.Context(), args[0])
		return each(versions, func(v table.Version) versionJSON { return versionJSON{v.Number, v.Time.UTC(), v.Operation, v.Summary} }), err
	}, func(versions []versionJSON) error {
		return printList(a, versions, "There are no versions.", []string{"VERSION", "TIME", "OPERATION", "SUMMARY"}, func(v versionJSON) []string {
			return []string{strconv.FormatInt(v.Number, 10), timeText(v.Time), v.Operation, pairsText(v.Summary)}
		})
	})
}

func (a *app) tableStatsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "stats NAME",
		Short: "Print the statistics of a table's columns",
		Long: `Print the statistics of the rows that runs gave a table within its target's metadata_retention.
A count after ~ is an estimate.`,
		Example: `  weft table stats mart.orders
  weft table stats mart.orders --json`,
		Args: tableArg,
	}
	return answering(a, command, "columns", func(command *cobra.Command, w *host.Workspace, args []string) ([]host.ColumnStats, error) {
		return orEmpty(w.TableStats(command.Context(), args[0]))
	}, func(columns []host.ColumnStats) error {
		return printList(a, columns, "No statistics are kept. Runs gather them if the target has metadata_retention, in days.",
			[]string{"COLUMN", "TYPE", "ROWS", "NULLS", "MIN", "MAX", "FIRST SEEN", "LAST SEEN", "TOP VALUES"}, statsCells)
	})
}

func statsCells(c host.ColumnStats) []string {
	const widest, shown = 26, 3
	var least, greatest, about string
	if c.Min != nil {
		least, greatest = cut(*c.Min, widest), cut(*c.Max, widest)
	}
	if c.Estimated {
		about = "~"
	}
	top := each(c.Top[:min(len(c.Top), shown)], func(v host.CommonValue) string {
		return fmt.Sprintf("%s (%s%s)", cut(v.Value, widest), about, countText(v.Count))
	})
	return []string{
		c.Name, cut(c.Type, widest), countText(c.Rows), fmt.Sprintf("%.3g%%", 100*float64(c.Nulls)/float64(max(c.Rows, 1))), least, greatest,
		c.FirstSeen.Format(time.DateOnly), c.LastSeen.Format(time.DateOnly), strings.Join(top, ", "),
	}
}
