package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// refuseUnknownHelpTopics makes help for a command that does not exist a mistake of usage, as the command itself is.
func refuseUnknownHelpTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	for _, command := range root.Commands() {
		if command.Name() != "help" {
			continue
		}
		command.Args = func(_ *cobra.Command, args []string) error {
			if found, rest, err := root.Find(args); err != nil || (len(rest) > 0 && found.HasSubCommands()) {
				return fmt.Errorf("unknown command %q", strings.Join(args, " "))
			}
			return nil
		}
	}
}
