package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a small workspace whose pipelines run as they are",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			if err := host.Init(dir); err != nil {
				return err
			}
			next := "Wrote a workspace. Next:\n"
			if filepath.Clean(dir) != "." {
				next += "  cd " + printable(dir) + "\n"
			}
			a.screen.print(next + "  weft preview orders\n  weft run pipelines/\n  weft table show sales.paid_orders\n")
			return nil
		},
	}
}
