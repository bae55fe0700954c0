package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

const defaultPreviewRows = 20

func (a *app) previewCommand() *cobra.Command {
	var options host.Options
	command := &cobra.Command{
		Use:   "preview PIPELINE [NODE]",
		Short: "Print the rows of a node, and write nothing",
		Long: `Print the rows of a node, by default the last in the file. Only what that node needs is read,
and no target is written. For a target, these are the rows that it would be given.`,
		Example: `  weft preview orders.toml
  weft preview orders.toml totals --limit 0 --format csv > totals.csv`,
		Args: pipelineArgs(1),
	}
	runFlags(command, &options)
	engineFlags(command, &options)
	printRows := a.rowFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return printRows(func(limit int64, open openRows) (int64, error) {
			p, err := a.loadOne(args[0], options)
			if err != nil {
				return 0, err
			}
			return p.Preview(command.Context(), host.Preview{Node: optionalArg(args, 1), Limit: limit, Open: open})
		})
	}
	return command
}

type openRows = func(vec.Schema, expr.Settings) (format.Writer, error)

// rowFlags adds the flags of a command that prints rows, and returns the function that prints them by those flags.
func (a *app) rowFlags(command *cobra.Command) func(read func(limit int64, open openRows) (int64, error)) error {
	limit := command.Flags().Int64("limit", defaultPreviewRows, "print at most `N` rows; 0 is all")
	as := choiceFlag(command, "format", "how to print the rows", "table", "csv", "jsonl")
	return func(read func(int64, openRows) (int64, error)) error {
		if *limit < 0 {
			return usageError(errors.New("--limit must not be negative; 0 is all rows"))
		}
		rows, err := read(*limit, a.rowPrinter(*as))
		if err == nil && rows == *limit && !command.Flags().Changed("limit") {
			a.screen.print(fmt.Sprintf("These are the first %d rows; --limit 0 prints all.\n", rows))
		}
		return err
	}
}

// rowPrinter opens a writer of rows to standard output.
func (a *app) rowPrinter(as string) openRows {
	out := a.screen.beside(a.stdout)
	return func(schema vec.Schema, settings expr.Settings) (format.Writer, error) {
		if as == "table" {
			return newTableWriter(out, schema, settings.Zone), nil
		}
		for _, f := range a.registry.Formats {
			if f.Name == strings.TrimSuffix(as, "l") {
				return f.Create(out, schema, format.WriteOptions{Settings: settings})
			}
		}
		return nil, fmt.Errorf("this build cannot write %s", as)
	}
}

func (a *app) schemaCommand() *cobra.Command {
	var options host.Options
	command := &cobra.Command{
		Use:   "schema PIPELINE [NODE]",
		Short: "Print the columns of a node",
		Long:  "Print a line for each column of a node, by default the last in the file: its name, a tab and its type.",
		Example: `  weft schema orders.toml
  weft schema orders.toml totals`,
		Args: pipelineArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			p, err := a.loadOne(args[0], options)
			if err != nil {
				return err
			}
			schema, err := p.Schema(command.Context(), optionalArg(args, 1))
			if err != nil {
				return err
			}
			return a.printSchema(schema)
		},
	}
	planFlags(command, &options)
	return command
}

func (a *app) printSchema(schema vec.Schema) error {
	var text strings.Builder
	for _, field := range schema {
		fmt.Fprintf(&text, "%s\t%s\n", printable(field.Name), printable(field.Type.String()))
	}
	_, err := io.WriteString(a.screen.beside(a.stdout), text.String())
	return err
}
