package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
)

type functionJSON struct {
	Name       string   `json:"name"`
	Aliases    []string `json:"aliases"`
	Family     string   `json:"family"`
	Signatures []string `json:"signatures"`
	Summary    string   `json:"summary"`
}

func (a *app) functionsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "functions [NAME]",
		Short:   "List the functions of expressions, or describe one",
		Example: "  weft functions\n  weft functions date_add",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "print the functions as JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		functions := slices.SortedFunc(slices.Values(a.registry.Functions), func(a, b expr.Function) int {
			return cmp.Or(cmp.Compare(a.Family, b.Family), cmp.Compare(a.Name, b.Name))
		})
		if len(args) == 1 {
			f, err := expr.NewEnv(command.Context(), expr.Settings{}, a.registry.Functions).Lookup(diag.Span{}, args[0])
			if err != nil {
				a.result.wanted = *asJSON
				return usageError(err)
			}
			functions = []expr.Function{*f}
		}
		if *asJSON {
			return json.NewEncoder(a.stdout).Encode(map[string]any{"version": resultVersion, "functions": each(functions, functionToJSON)})
		}
		_, err := fmt.Fprint(a.stdout, describeFunctions(functions))
		return err
	}
	return command
}

func functionToJSON(f expr.Function) functionJSON {
	return functionJSON{f.Name, append([]string{}, f.Aliases...), f.Family, f.Signatures, f.Summary}
}

func describeFunctions(functions []expr.Function) string {
	var text strings.Builder
	for i, f := range functions {
		if len(functions) > 1 && (i == 0 || f.Family != functions[i-1].Family) {
			fmt.Fprintf(&text, "\n# %s\n\n", f.Family)
		}
		fmt.Fprintf(&text, "%s\n    %s\n", strings.Join(f.Signatures, "\n"), f.Summary)
		if len(f.Aliases) > 0 {
			fmt.Fprintf(&text, "    Also: %s\n", strings.Join(f.Aliases, ", "))
		}
	}
	return strings.TrimPrefix(text.String(), "\n")
}
