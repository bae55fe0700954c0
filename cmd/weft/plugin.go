package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

func (a *app) pluginCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plugin",
		Short: "Build plugins, register them, and grant them to domains",
		Example: `  weft plugin new shout --lang go
  weft plugin build shout
  weft plugin test shout
  weft plugin add shout
  weft plugin grant shout --domain sales`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(
		a.pluginNewCommand(),
		a.pluginBuildCommand(),
		a.pluginTestCommand(),
		a.pluginAddCommand(),
		a.pluginListCommand(),
		a.pluginShowCommand(),
		a.pluginRemoveCommand(),
		a.pluginGrantCommand("grant", "Let the pipelines of a domain use an extension", (*host.Workspace).Grant),
		a.pluginGrantCommand("revoke", "Take a domain's grant back", (*host.Workspace).Revoke),
	)
	return command
}

// inWorkspace gives a command the workspace of the current folder.
func (a *app) inWorkspace(run func(*cobra.Command, *host.Workspace, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		w, err := host.Open(".", a.registry)
		if err != nil {
			return err
		}
		return run(command, w, args)
	}
}

func (a *app) pluginNewCommand() *cobra.Command {
	var language string
	command := &cobra.Command{
		Use:   "new DIR",
		Short: "Write a working plugin, with its SDK, a test and a sample pipeline",
		Example: `  weft plugin new shout
  weft plugin new geocode --lang rust`,
		Args: cobra.ExactArgs(1),
		RunE: a.inWorkspace(func(_ *cobra.Command, w *host.Workspace, args []string) error {
			if err := w.NewPlugin(args[0], language); err != nil {
				return err
			}
			a.screen.print(fmt.Sprintf(`Wrote the plugin %s. Next:
  weft plugin build %[1]s
  weft plugin test %[1]s
  weft plugin add %[1]s --domain default
  weft run %s
`, args[0], filepath.Join(args[0], "pipeline.toml")))
			return nil
		}),
	}
	command.Flags().StringVar(&language, "lang", "go", "the `LANGUAGE`: go, rust, c or python")
	return command
}

func (a *app) pluginBuildCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "build DIR",
		Short:   "Compile the plugin in a folder",
		Long:    "Compile the plugin in a folder, to a module that lies in the folder and is named after it.",
		Example: `  weft plugin build shout`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			module, err := host.BuildPlugin(command.Context(), args[0], os.Stderr)
			if err == nil && module == args[0] {
				a.screen.print("Checked " + module + ", which needs no building\n")
			} else if err == nil {
				a.screen.print("Built " + module + "\n")
			}
			return err
		},
	}
}

func (a *app) pluginAddCommand() *cobra.Command {
	var p host.Plugin
	command := &cobra.Command{
		Use:   "add PATH",
		Short: "Register a plugin's folder, module, package or program",
		Long: `Register a plugin's folder, a .wasm file, a Python package or a native program.

The code is copied under user_extensions_base_path and pinned by its hash. No
domain may use it until it is granted. Adding a name again replaces its module,
and keeps its grants, aliases and limits.`,
		Example: `  weft plugin add shout --domain sales
  weft plugin add vendor/geo-2.1.wasm --name geo --max-memory 1GiB`,
		Args: cobra.ExactArgs(1),
		RunE: a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
			p.Path = args[0]
			a.warnIfStale(p.Path)
			extension, offered, err := w.AddExtension(command.Context(), p)
			if err != nil {
				return err
			}
			a.screen.print(fmt.Sprintf("Added %s (sha256 %.12s)\n%s", extension.Name, extension.SHA256, offerText(offered)))
			if !extension.Sandboxed {
				a.screen.print(extension.Name + " is not sandboxed: it can do whatever the user who runs weft can.\n")
			}
			a.screen.print(grantText(extension))
			return nil
		}),
	}
	pluginFlags(command, &p)
	domainFlag(command, &p.Domains, "grant it to this domain; may be repeated")
	return command
}

func (a *app) warnIfStale(dir string) {
	if source := host.NewerSource(dir); source != "" {
		warning := diag.Warningf(diag.Span{}, "the module is older than its source %s", source).WithHint("run: weft plugin build " + dir)
		a.screen.print(warning.Render(a.screen.colour))
	}
}

func (a *app) pluginRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete an extension's registration, its grants and the copy of its code",
		Example: `  weft plugin remove shout`,
		Args:    cobra.ExactArgs(1),
		RunE: a.inWorkspace(func(_ *cobra.Command, w *host.Workspace, args []string) error {
			err := w.RemoveExtension(args[0])
			if err == nil {
				a.screen.print("Removed " + args[0] + "\n")
			}
			return err
		}),
	}
}

// pluginFlags say how a plugin is to be loaded.
func pluginFlags(command *cobra.Command, p *host.Plugin) {
	p.Aliases = map[string]string{}
	flags := command.Flags()
	flags.StringVar(&p.Name, "name", "", "the extension's `NAME` (default: that of the folder or the file)")
	flags.Var(flagValue{kind: "ALIAS=CLASS", set: func(text string) error {
		alias, class, _ := strings.Cut(text, "=")
		if alias == "" || class == "" {
			return errors.New("write ALIAS=CLASS")
		}
		p.Aliases[alias] = class
		return nil
	}}, "class", "another name for a class; may be repeated")
	flags.StringVar(&p.Files, "files", "", "let it read the files in this `FOLDER`")
	flags.StringVar(&p.Interpreter, "interpreter", "", "the `PROGRAM` that runs Python code (default: $PYSPARK_PYTHON, or python3)")
	flags.Var(parsed("SIZE", &p.Limits.MemoryBytes, parseSize), "max-memory", "the memory of each instance (default: 512MiB)")
	flags.Var(parsed("DURATION", &p.Limits.Time, host.ParseDuration), "max-time", "the time of each call, such as for one batch (default: 30s)")
	flags.Var(parsed("SIZE", &p.Limits.OutputBytes, parseSize), "max-output", "the output of each call (default: 256MiB)")
}

func domainFlag(command *cobra.Command, domains *[]string, usage string) {
	command.Flags().Var(flagValue{kind: "DOMAIN", set: func(text string) error {
		if strings.TrimSpace(text) == "" || strings.Contains(text, ",") {
			return errors.New("name one domain, and repeat the flag for more")
		}
		*domains = append(*domains, text)
		return nil
	}}, "domain", usage)
}

func offerText(offered *abi.Module) (text string) {
	if names := each(offered.Classes, func(c abi.Class) string { return c.Name }); len(names) > 0 {
		text += "Classes: " + strings.Join(names, ", ") + "\n"
	}
	if names := each(offered.Functions, func(f abi.Function) string { return f.Name }); len(names) > 0 {
		text += "Functions: " + strings.Join(names, ", ") + "\n"
	}
	return text
}

func grantText(extension host.Extension) string {
	if len(extension.Domains) == 0 {
		return fmt.Sprintf("No domain may use %s. Grant it with: weft plugin grant %[1]s --domain DOMAIN\n", extension.Name)
	}
	return fmt.Sprintf("%s is granted to: %s\n", extension.Name, printable(strings.Join(extension.Domains, ", ")))
}

func (a *app) pluginGrantCommand(name, summary string, change func(*host.Workspace, string, ...string) (host.Extension, error)) *cobra.Command {
	var domains []string
	command := &cobra.Command{
		Use:     name + " NAME --domain DOMAIN",
		Short:   summary,
		Example: fmt.Sprintf("  weft plugin %s shout --domain sales\n  weft plugin %[1]s shout --domain sales --domain finance", name),
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
			if len(domains) == 0 {
				return errors.New("name the domain with --domain")
			}
			return nil
		}),
		RunE: a.inWorkspace(func(_ *cobra.Command, w *host.Workspace, args []string) error {
			extension, err := change(w, args[0], domains...)
			if err == nil {
				a.screen.print(grantText(extension))
			}
			return err
		}),
	}
	domainFlag(command, &domains, "the domain; may be repeated")
	return command
}

func (a *app) pluginListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the workspace's extensions and their grants",
		Example: `  weft plugin list`,
		Args:    cobra.NoArgs,
		RunE: a.inWorkspace(func(_ *cobra.Command, w *host.Workspace, _ []string) error {
			extensions, err := w.Extensions()
			if err != nil {
				return err
			}
			if len(extensions) == 0 {
				a.screen.print("There is no extension. Register one with: weft plugin add PATH\n")
				return nil
			}
			return a.printExtensions(extensions)
		}),
	}
}

func (a *app) printExtensions(extensions []host.Extension) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tRUNTIME\tSHA256\tSTATUS\tDOMAINS")
	for _, e := range extensions {
		status := "ready"
		for _, problem := range diag.At(diag.Span{}, e.Problem) {
			status, problem.Severity = "refused", diag.Warning
			a.screen.print(problem.Render(a.screen.colour))
		}
		fmt.Fprintf(table, "%s\t%s\t%.12s\t%s\t%s\n", e.Name, printable(e.Runtime), e.SHA256, status, printable(strings.Join(e.Domains, ", ")))
	}
	return table.Flush()
}

// printLog shows what an extension logged. Debug entries need WEFT_DEBUG.
func (a *app) printLog(entry *host.LogEntry) {
	if entry.Level == abi.LevelDebug && os.Getenv("WEFT_DEBUG") == "" {
		return
	}
	from := fmt.Sprintf("extension %q", entry.Extension)
	if entry.Node != "" {
		from = fmt.Sprintf("node %q: %s", entry.Node, from)
	}
	if entry.Level >= abi.LevelWarning {
		warning := diag.Warningf(diag.Span{}, "extension %q: %s", entry.Extension, entry.Text)
		warning.Node = entry.Node
		a.onEvent(host.Event{Warning: warning})
		return
	}
	for line := range strings.SplitSeq(entry.Text, "\n") {
		a.screen.print(from + ": " + line + "\n")
	}
}
