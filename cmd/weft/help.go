package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// addHelpCommands adds cobra's help and completion commands, with examples. For them too, a command that does not
// exist is a mistake of usage.
func addHelpCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  weft help run\n  weft help table vacuum"
			command.Args = func(_ *cobra.Command, args []string) error {
				if found, rest, err := root.Find(args); err != nil || (len(rest) > 0 && found.HasSubCommands()) {
					return fmt.Errorf("unknown command %q", strings.Join(args, " "))
				}
				return nil
			}
		case "completion":
			describeCompletion(command)
		}
	}
}

func describeCompletion(command *cobra.Command) {
	command.Short = "Print the script that makes a shell complete weft's commands"
	command.Long = `Print the script that makes a shell complete commands, flags, pipelines, nodes,
tables, extensions, domains and clusters. Completing reads the workspace's own
files, and changes nothing.`
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	examples := map[string]string{
		"bash":       "  weft completion bash > ~/.local/share/bash-completion/completions/weft",
		"zsh":        `  weft completion zsh > "${fpath[1]}/_weft"`,
		"fish":       "  weft completion fish > ~/.config/fish/completions/weft.fish",
		"powershell": "  weft completion powershell | Out-String | Invoke-Expression",
	}
	var all []string
	for _, shell := range command.Commands() {
		shell.Short, shell.Example = "Print the script for "+shell.Name(), examples[shell.Name()]
		all = append(all, shell.Example)
	}
	command.Example = strings.Join(all, "\n")
}
