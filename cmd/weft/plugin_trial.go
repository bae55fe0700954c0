package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

func (a *app) pluginTestCommand() *cobra.Command {
	test := host.PluginTest{Properties: map[string]string{}, OnEvent: a.onEvent}
	command := &cobra.Command{
		Use:   "test PATH",
		Short: "Check a built plugin against the ABI, and measure it",
		Long: `Check a built plugin against the ABI, and measure it.

Each class and function gets NULLs, empty batches and batches of several sizes.
A class is called as in the plugin's pipeline.toml, or else with made-up rows.
Nothing is registered or written. Python and native plugins run unsandboxed.`,
		Example: `  weft plugin test shout
  weft plugin test geo.wasm --pipeline pipelines/deliveries.toml`,
		Args: cobra.ExactArgs(1),
		RunE: a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
			test.Plugin.Path = args[0]
			a.warnIfStale(args[0])
			var tally verdicts
			if err := w.TestPlugin(command.Context(), test, func(r host.PluginResult) { a.printVerdict(r, &tally) }); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "%d passed, %d failed, %d skipped\n", tally.passed, tally.failed, tally.skipped)
			switch {
			case tally.failed > 0:
				return fmt.Errorf("%s failed its test", args[0])
			case tally.passed == 0:
				return fmt.Errorf("nothing in %s could be tested", args[0])
			}
			return nil
		}),
	}
	pluginFlags(command, &test.Plugin)
	command.Flags().StringVar(&test.Pipeline, "pipeline", "", "a `FILE` whose nodes show how to call the classes (default: PATH/pipeline.toml)")
	command.Flags().Var(flagValue{kind: "NAME=VALUE", set: func(text string) error {
		name, value, found := strings.Cut(text, "=")
		if name == "" || !found {
			return errors.New("write NAME=VALUE")
		}
		test.Properties[name] = value
		return nil
	}}, "property", "set a property on the classes that have it; may be repeated")
	return command
}

type verdicts struct{ passed, failed, skipped int }

func (a *app) printVerdict(r host.PluginResult, tally *verdicts) {
	word, notes := "ok  ", r.Notes
	switch {
	case r.Skipped:
		word, notes = "skip", append(notes, "it refuses made-up input: give it a node in pipeline.toml, or --property")
		tally.skipped++
	case r.Err != nil:
		word = "FAIL"
		tally.failed++
	default:
		notes = append([]string{fmt.Sprintf("%.3g million rows/s", r.RowsPerSecond/1e6)}, notes...)
		tally.passed++
	}
	a.screen.print("")
	fmt.Fprintln(a.stdout, strings.TrimSuffix(word+"  "+r.Subject+": "+printable(strings.Join(notes, "; ")), ": "))
	for _, problem := range diag.At(diag.Span{}, r.Err) {
		if r.Skipped {
			problem.Severity = diag.Warning
		}
		a.screen.print(problem.Render(a.screen.colour))
	}
}
