package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft/cmd/weft/internal/heap"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

const maxThreads, maxBatchRows = 1024, 1 << 20

// flagValue is a flag that a function reads, so that a bad value is refused as the command line is parsed.
type flagValue struct {
	kind, initial string
	set           func(text string) error
}

func (f flagValue) Type() string          { return f.kind }
func (f flagValue) String() string        { return f.initial }
func (f flagValue) Set(text string) error { return f.set(text) }

func parsed[T any](kind string, into *T, parse func(string) (T, error)) flagValue {
	return flagValue{kind: kind, set: func(text string) (err error) {
		*into, err = parse(text)
		return err
	}}
}

// choiceFlag adds a flag that takes one of some words, the first by default.
func choiceFlag(command *cobra.Command, name, usage string, choices ...string) *string {
	chosen := choices[0]
	value := parsed(strings.Join(choices, "|"), &chosen, func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", errors.New(diag.Suggest(text, choices))
		}
		return text, nil
	})
	value.initial = chosen
	command.Flags().Var(value, name, usage)
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return &chosen
}

// planFlags adds the flags of every command that reads a pipeline.
func planFlags(command *cobra.Command, options *host.Options) {
	options.Params = map[string]string{}
	flags := command.Flags()
	flags.Var(flagValue{kind: "NAME=VALUE", set: func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("write NAME=VALUE")
		}
		options.Params[name] = value
		return nil
	}}, "set", "override a parameter; may be repeated")
	flags.Var(parsed("TIME", &options.Now, parseNow), "now", "the run's time, such as 2026-01-31T02:00:00Z")
	flags.Var(parsed("N", &options.Workers, countUpTo(maxThreads)), "threads", "how many workers to use (default: one per processor)")
	flags.Var(parsed("DURATION", &options.Timeout, host.ParseDuration), "timeout", `give up after this long, such as 90s or "2 hours"`)
	flags.BoolVar(&options.NoOptimize, "no-optimize", false, "use the plan as it is written")
	_ = flags.MarkHidden("no-optimize")
}

// runFlags adds the flags of the commands that compute rows.
func runFlags(command *cobra.Command, options *host.Options) {
	planFlags(command, options)
	flags := command.Flags()
	flags.Var(parsed("SIZE", &options.Memory, parseSize), "memory", "how much memory to use, such as 1GiB (default: 75% of the machine's or container's)")
	flags.StringVar(&options.SpillDir, "spill-dir", "", "the `FOLDER` for rows that do not fit in memory (default: the temporary folder)")
	flags.Var(parsed("N", &options.BatchRows, countUpTo(maxBatchRows)), "batch-rows", "rows in a batch")
	_ = flags.MarkHidden("batch-rows")
}

// engineFlags adds the flags that say where a pipeline runs.
func engineFlags(command *cobra.Command, options *host.Options) {
	flags, engines := command.Flags(), []string{string(host.Native), string(host.Spark)}
	flags.Var(parsed(strings.Join(engines, "|"), &options.Engine, func(text string) (host.Engine, error) {
		if !slices.Contains(engines, text) {
			return "", errors.New(diag.Suggest(text, engines))
		}
		return host.Engine(text), nil
	}), "engine", "what computes the rows (default: spark if a cluster is named, else native)")
	_ = command.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions(engines, cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&options.Cluster, "cluster", "", "run on the Spark cluster that weft.toml calls `NAME`")
}

// usageHint says where help is, or names the flags that an unknown one may stand for.
func usageHint(command *cobra.Command, err error) string {
	help := fmt.Sprintf("see %s --help", command.CommandPath())
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return help
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	})
	return cmp.Or(diag.Suggest("--"+unknown.GetSpecifiedName(), names), help)
}

func parseNow(text string) (time.Time, error) {
	now, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || now.IsZero() {
		return now, errors.New("write a time with its offset, such as 2026-01-31T02:00:00Z")
	}
	return now, nil
}

func countUpTo(most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > most {
			return 0, fmt.Errorf("write a number from 1 to %d", most)
		}
		return n, nil
	}
}

// parseSize reads bytes. KB, MB and so on are powers of 1000; KiB, and a bare K as in Spark, are powers of 1024.
func parseSize(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, "kmgtib")
	units := map[string]float64{"": 1, "b": 1}
	for i, prefix := range []string{"k", "m", "g", "t"} {
		binary := math.Pow(1024, float64(i+1))
		units[prefix], units[prefix+"i"], units[prefix+"ib"] = binary, binary, binary
		units[prefix+"b"] = math.Pow(1000, float64(i+1))
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if size := number * units[lower[len(digits):]]; err == nil && size >= 1 && size < 1<<60 {
		return int64(size), nil
	}
	return 0, errors.New("write a size such as 512MiB or 4GiB")
}

// tuneRuntime fits Go's scheduler and heap to the options.
func (a *app) tuneRuntime(options *host.Options) {
	if options.Workers > 0 && options.Workers < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(options.Workers)
	}
	options.Memory = cmp.Or(options.Memory, host.DefaultMemory())
	if a.expandHeap == nil {
		a.expandHeap = heap.Tune(options.Memory)
	}
	options.BeforeLargePlan = a.expandHeap
}
