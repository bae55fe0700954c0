package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func newRoot() *cobra.Command { return (&app{stdout: &output{to: io.Discard}}).rootCommand() }

func eachCommand(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, child := range command.Commands() {
		eachCommand(child, visit)
	}
}

// weftCalls returns the arguments of each call of weft in some lines for a shell.
func weftCalls(script string) (calls [][]string) {
	words := regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		inCall := false
		for _, word := range words.FindAllString(line, -1) {
			if word[0] == '#' {
				break
			}
			switch {
			case strings.Trim(word, "&|<>;2") == "" && strings.Trim(word, "2") != "":
				inCall = false
			case inCall:
				calls[len(calls)-1] = append(calls[len(calls)-1], strings.Trim(word, `"'`))
			case word == "weft":
				inCall, calls = true, append(calls, nil)
			}
		}
	}
	return calls
}

// understand takes a command line as far as running it, and returns its command.
func understand(args []string) (*cobra.Command, error) {
	command, rest, err := newRoot().Find(args)
	if err != nil {
		return nil, err
	}
	command.InitDefaultHelpFlag()
	if err := command.ParseFlags(rest); err != nil {
		return nil, err
	}
	if err := command.ValidateRequiredFlags(); err != nil {
		return nil, err
	}
	return command, command.ValidateArgs(command.Flags().Args())
}

func TestEveryCommandHasExamplesThatItAccepts(t *testing.T) {
	eachCommand(newRoot(), func(command *cobra.Command) {
		shown := command.Hidden
		for _, args := range weftCalls(command.Example) {
			called, err := understand(args)
			if err != nil {
				t.Errorf("the help of %q has the example %q: %v", command.CommandPath(), args, err)
			} else if strings.HasPrefix(called.CommandPath()+" ", command.CommandPath()+" ") {
				shown = true
			}
		}
		if !shown {
			t.Errorf("the help of %q has no example of it", command.CommandPath())
		}
	})
}

func TestAWrongExampleIsNoticed(t *testing.T) {
	calls := weftCalls("weft check && weft run a.toml --fast > log\nweft run a.toml --memory 'a lot'\nweft table shw x\nweft run # a.toml")
	if len(calls) != 5 {
		t.Fatalf("found the calls %q", calls)
	}
	for i, args := range calls {
		if _, err := understand(args); (err == nil) != (i == 0) {
			t.Errorf("%q: %v", args, err)
		}
	}
}
