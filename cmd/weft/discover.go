package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

func (a *app) discoverCommand() *cobra.Command {
	var request host.Discovery
	command := &cobra.Command{
		Use:   "discover CONNECTION|PATH",
		Short: "Write a pipeline for each table of a database, or each file of a folder",
		Long: `Write a pipeline for each table of a database, or each file of a folder, with its columns pinned.
A table with a primary key is merged, and one with a column such as updated_at is read incrementally.`,
		Example: `  weft discover erp && weft run pipelines/
  weft discover erp --match 'order*' --schema sales --out pipelines/sales
  weft discover data/`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			w, err := host.Open(".", a.registry)
			if err != nil {
				return err
			}
			request.From = args[0]
			found, err := w.Discover(command.Context(), request)
			a.screen.print(discoveryText(found))
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Folder, "out", "", "the `FOLDER` for the pipelines (default: the workspace's pipelines)")
	flags.StringVar(&request.Schema, "schema", "", "the `SCHEMA` of the target tables (default: the connection's name, or raw)")
	flags.StringVar(&request.Domain, "domain", "", "the pipelines' `DOMAIN`")
	flags.StringArrayVar(&request.Patterns, "match", nil, "take only the tables or files that fit this `PATTERN`; may be repeated")
	flags.BoolVar(&request.Views, "views", false, "take a database's views too")
	flags.BoolVar(&request.Replace, "force", false, "write over pipeline files that exist")
	return command
}

func discoveryText(found []host.Discovered) string {
	if len(found) == 0 {
		return ""
	}
	rows, kept := [][]string{{"source", "pipeline", "table", "sync", "watermark"}}, 0
	for _, one := range found {
		if one.Kept {
			one.Table, kept = "(kept)", kept+1
		}
		rows = append(rows, each([]string{one.Source, one.File, one.Table, one.Sync, one.Watermark}, printable))
	}
	var text strings.Builder
	layout := fit(rows, make([]bool, len(rows[0])))
	for _, row := range rows {
		text.WriteString("  " + layout.line(row) + "\n")
	}
	fmt.Fprintf(&text, "Wrote %d of %d pipelines.", len(found)-kept, len(found))
	if kept > 0 {
		text.WriteString(" The rest exist; --force replaces them.")
	}
	return text.String() + " Next:\n  weft run " + printable(filepath.Dir(found[0].File)) + "\n"
}
