package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

func (a *app) lineageCommand() *cobra.Command {
	var query host.LineageQuery
	command := &cobra.Command{
		Use:   "lineage TABLE[.COLUMN]",
		Short: "Show where a table or a column comes from, and what is made from it",
		Long: `Show where a table or a column comes from, and what is made from it, through all the workspace's pipelines.
TABLE is schema.table, a file's path, or CONNECTION:TABLE for a database. Nothing needs to have run.`,
		Example: `  weft lineage sales.orders
  weft lineage sales.orders.amount --direction upstream --indirect
  weft lineage data/orders.csv.email --direction downstream --json`,
		Args: cobra.ExactArgs(1),
	}
	flags := command.Flags()
	flags.StringVar(&query.Direction, "direction", "both", "which way to go: upstream, downstream or both")
	flags.IntVar(&query.Depth, "depth", 0, "go at most `N` pipelines away; 0 is all")
	flags.BoolVar(&query.Indirect, "indirect", false, "also show the columns that filter, join, group or order the rows")
	_ = command.RegisterFlagCompletionFunc("direction", // fails only for an unknown flag
		cobra.FixedCompletions([]string{"upstream", "downstream", "both"}, cobra.ShellCompDirectiveNoFileComp))
	return answering(a, command, "lineage", func(command *cobra.Command, w *host.Workspace, args []string) (host.Lineage, error) {
		query.Name = args[0]
		found, err := w.Lineage(command.Context(), query)
		a.warnOf(found.Warnings)
		return found, err
	}, func(found host.Lineage) error { return a.printLines(lineageText(found, query)) })
}

func (a *app) searchCommand() *cobra.Command {
	var query host.SearchQuery
	command := &cobra.Command{
		Use:   "search TEXT...",
		Short: "Find tables, columns, pipelines, nodes and extensions",
		Long: `Find tables, columns, pipelines, nodes and extensions by name, tag, type, comment or expression.
Every word must match, in any letter case. The best matches come first.`,
		Example: `  weft search email
  weft search orders amount --domain sales
  weft search pii.hash --json`,
		Args: cobra.MinimumNArgs(1),
	}
	command.Flags().StringVar(&query.Domain, "domain", "", "search only the domain of this `NAME`")
	command.Flags().StringVar(&query.Tag, "tag", "", "search only the pipelines with this `TAG`, and what they write")
	return answering(a, command, "results", func(command *cobra.Command, w *host.Workspace, args []string) ([]host.SearchResult, error) {
		query.Text = strings.Join(args, " ")
		results, warnings, err := w.Search(command.Context(), query)
		a.warnOf(warnings)
		return results, err
	}, func(results []host.SearchResult) error {
		return printList(a, results, "Nothing matches.", []string{"KIND", "NAME", "DOMAIN", "PIPELINE", "DETAIL"}, func(r host.SearchResult) []string {
			return []string{r.Kind, r.Name, r.Domain, r.File, cut(oneLine(r.Detail), 100)}
		})
	})
}

func (a *app) warnOf(warnings []string) {
	for _, warning := range warnings {
		a.onEvent(host.Event{Warning: diag.Warningf(diag.Span{}, "%s", warning)})
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
