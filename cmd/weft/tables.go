package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/table"
)

func (a *app) tableCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "table",
		Short: "Look at tables, and maintain them",
		Example: `  weft table list
  weft table show mart.orders --version 3
  weft table restore mart.orders --version 3
  weft table vacuum mart.orders --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(
		a.tableListCommand(),
		a.tableShowCommand(),
		a.tableSchemaCommand(),
		a.tableHistoryCommand(),
		a.tableStatsCommand(),
		a.tableRestoreCommand(),
		a.tableCompactCommand(),
		a.tableVacuumCommand(),
		a.tableDropCommand(),
		a.tableRebuildCommand(),
	)
	return command
}

// tableArg accepts one table's name.
func tableArg(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name a table, as schema.table")
	}
	if len(args) > 1 {
		return fmt.Errorf("unexpected argument %q", args[1])
	}
	return nil
}

func versionFlag(command *cobra.Command, usage string) *int64 {
	version := int64(table.Latest)
	command.Flags().Var(parsed("N", &version, parseVersion), "version", usage)
	return &version
}

func parseVersion(text string) (int64, error) {
	version, err := strconv.ParseInt(text, 10, 64)
	if err != nil || version < 0 {
		return 0, errors.New("write a version's number, from 0, as weft table history shows it")
	}
	return version, nil
}

func (a *app) tableShowCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "show NAME",
		Short: "Print a table's rows",
		Example: `  weft table show mart.orders
  weft table show mart.orders --version 3 --limit 0 --format csv > orders.csv`,
		Args: tableArg,
	}
	printRows, version := a.rowFlags(command), versionFlag(command, "the version to read (default: the latest)")
	command.RunE = a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
		a.tuneRuntime(&host.Options{})
		return printRows(func(limit int64, open openRows) (int64, error) {
			return w.ReadTable(command.Context(), host.TableRead{Name: args[0], Version: *version, Limit: limit, Open: open})
		})
	})
	return command
}

func (a *app) tableSchemaCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "schema NAME",
		Short: "Print a line for each column: its name, a tab and its type",
		Example: `  weft table schema mart.orders
  weft table schema mart.orders --version 3`,
		Args: tableArg,
	}
	version := versionFlag(command, "the version to describe (default: the latest)")
	command.RunE = a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
		schema, err := w.TableSchema(command.Context(), args[0], *version)
		if err != nil {
			return err
		}
		return a.printSchema(schema)
	})
	return command
}
