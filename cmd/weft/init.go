package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

const firstSteps = `  weft preview orders priced          # see a node's rows
  weft run pipelines/                 # build the tables
  weft table show sales.paid_orders   # look at one
  weft serve                          # open the console
`

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a small workspace whose pipelines run as they are",
		Long: `Write a workspace with sample data, three pipelines, a plugin that is already
built, and JSON Schemas for editors. It needs no other program.

No file is replaced: if one is in the way, nothing is written. A .gitignore
that is already there stays as it is.`,
		Example: `  weft init shop
  weft init`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := cmp.Or(optionalArg(args, 0), ".")
			_, noIgnoreFile := os.Lstat(filepath.Join(dir, ".gitignore"))
			if err := host.InitWithSchemas(dir, a.registry); err != nil {
				return err
			}
			if noIgnoreFile == nil {
				a.screen.print("Kept your .gitignore. It should list .weft/, warehouse/ and out/.\n")
			}
			next := "Wrote a workspace with sample data, three pipelines and a plugin. Next:\n"
			if filepath.Clean(dir) != "." {
				next += "  cd " + shellWord(printable(dir)) + "\n"
			}
			a.screen.print(next + firstSteps)
			return nil
		},
	}
}

// shellWord quotes a path that a shell would take apart.
func shellWord(path string) string {
	if !strings.ContainsAny(path, " '\"$&;|<>()*?[]{}#!`") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

func (a *app) jsonSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "json-schema [pipeline|workspace]",
		Short: "Print the JSON Schema of pipeline files or of weft.toml, for editors",
		Long: `Print the JSON Schema of pipeline files (the default) or of weft.toml.

An editor that uses Taplo or Tombi completes and checks a file whose first line
is "#:schema" and the path of its schema. "weft init" sets that up; after an
upgrade, write the schemas again.`,
		Example: `  weft json-schema pipeline > schemas/pipeline.json
  weft json-schema workspace > schemas/workspace.json`,
		ValidArgs: []string{"pipeline", "workspace"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var schema string
			if optionalArg(args, 0) == "workspace" {
				schema, err = host.WorkspaceJSONSchema()
			} else {
				schema, err = host.PipelineJSONSchema(a.registry)
			}
			if err == nil {
				_, err = io.WriteString(a.stdout, schema)
			}
			return err
		},
	}
}
