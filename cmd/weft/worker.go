package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    host.WorkerCommand,
		Short:  "Do one task of a run on Spark, for the executor that started this process",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return host.ServeWorker(command.Context(), a.registry, os.Stdin, os.Stdout)
		},
	}
}
