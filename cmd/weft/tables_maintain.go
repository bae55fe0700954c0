package main

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/table"
)

func (a *app) say(format string, values ...any) error {
	a.screen.print(fmt.Sprintf(format, values...) + "\n")
	return nil
}

func (a *app) tableRestoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore NAME --version N",
		Short: "Bring back an earlier version, as a new one",
		Long: `Commit a new version with the rows, columns and watermarks of an earlier one. The next run
then loads again whatever came after it. The versions between stay in the history.`,
		Example: `  weft table history mart.orders
  weft table restore mart.orders --version 3`,
		Args: tableArg,
	}
	version := versionFlag(command, "the version to bring back")
	return answering(a, command, "new_version", func(command *cobra.Command, w *host.Workspace, args []string) (int64, error) {
		if *version == table.Latest {
			return 0, usageError(errors.New("say which version to restore, with --version; weft table history lists them"))
		}
		return w.RestoreTable(command.Context(), args[0], *version)
	}, func(made int64) error { return a.say("Restored version %d as version %d.", *version, made) })
}

func (a *app) tableCompactCommand() *cobra.Command {
	var options host.Options
	command := &cobra.Command{
		Use:   "compact NAME",
		Short: "Rewrite a table's small files as fewer, and change no row",
		Example: `  weft table compact mart.orders
  weft table compact mart.orders --memory 2GiB`,
		Args: tableArg,
	}
	command.Flags().Var(parsed("SIZE", &options.Memory, parseSize), "memory", "how much memory to use, such as 1GiB")
	command.Flags().StringVar(&options.SpillDir, "spill-dir", "", "the `FOLDER` for rows that do not fit in memory")
	return answering(a, command, "compacted", func(command *cobra.Command, w *host.Workspace, args []string) (host.Compaction, error) {
		a.tuneRuntime(&options)
		return w.CompactTable(command.Context(), args[0], options)
	}, func(done host.Compaction) error {
		if done.FilesRemoved == 0 {
			return a.say("There is nothing to compact.")
		}
		return a.say("Rewrote %s as %d, in version %d.", filesText(done.FilesRemoved), done.FilesAdded, done.Version)
	})
}

func (a *app) tableVacuumCommand() *cobra.Command {
	var vacuum host.Vacuum
	var keep int
	command := &cobra.Command{
		Use:   "vacuum NAME",
		Short: "Forget old versions, and delete the files that nothing needs",
		Long: `Forget old versions, and delete the files that no kept version and no running build needs.
By default the versions of the last 7 days are kept. With both flags, what either keeps is kept.`,
		Example: `  weft table vacuum mart.orders --dry-run
  weft table vacuum mart.orders --retain "30 days"
  weft table vacuum mart.orders --keep 1`,
		Args: tableArg,
	}
	flags := command.Flags()
	flags.Var(parsed("N", &keep, countUpTo(math.MaxInt32)), "keep", "keep the newest N versions")
	flags.Var(parsed("DURATION", &vacuum.Retain, host.ParseDuration), "retain", `keep the versions of this last while, such as "30 days"`)
	flags.BoolVar(&vacuum.DryRun, "dry-run", false, "only list the files that would be deleted")
	return answering(a, command, "vacuumed", func(command *cobra.Command, w *host.Workspace, args []string) (host.Vacuumed, error) {
		vacuum.Keep = int64(keep)
		return w.VacuumTable(command.Context(), args[0], vacuum)
	}, func(done host.Vacuumed) error {
		return a.say("%s The oldest version kept is %d.", a.deleted(done.Deletion, vacuum.DryRun), done.OldestVersion)
	})
}

func (a *app) tableDropCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "drop NAME",
		Short: "Delete a table with all its versions",
		Long: `Delete a table's files, and take it out of the catalog. Other files in its folder stay.
A user-managed table is only taken out of the catalog.`,
		Example: `  weft table drop mart.orders --dry-run
  weft table drop mart.orders`,
		Args: tableArg,
	}
	dryRun := command.Flags().Bool("dry-run", false, "only list the files that would be deleted")
	return answering(a, command, "dropped", func(command *cobra.Command, w *host.Workspace, args []string) (host.Dropped, error) {
		return w.DropTable(command.Context(), args[0], *dryRun)
	}, func(done host.Dropped) error {
		switch {
		case done.Untouched:
			return a.say("A drop only takes this table out of the catalog: it is a user's, or is no longer in its folder.")
		case len(done.Left) > 0:
			return a.say("%s Not the table's, and so left: %s, such as %s",
				a.deleted(done.Deletion, *dryRun), filesText(len(done.Left)), printable(done.Left[0]))
		}
		return a.say("%s", a.deleted(done.Deletion, *dryRun))
	})
}

// deleted lists a dry run's files, and returns a sentence that sums them up.
func (a *app) deleted(d host.Deletion, dryRun bool) string {
	verb := "Deleted"
	if dryRun {
		verb = "Would delete"
		fmt.Fprint(a.stdout, strings.Join(each(d.Files, func(file string) string { return printable(file) + "\n" }), ""))
	}
	return fmt.Sprintf("%s %s (%s bytes).", verb, filesText(len(d.Files)), countText(d.Bytes))
}

func filesText(n int) string {
	if n == 1 {
		return "1 file"
	}
	return countText(int64(n)) + " files"
}
