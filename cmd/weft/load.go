package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/weft/internal/launch"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

// pipelineArgs accepts a pipeline, and then up to extra more arguments, or any number if extra is negative.
func pipelineArgs(extra int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name a pipeline file")
		}
		if extra >= 0 && len(args) > 1+extra {
			return fmt.Errorf("unexpected argument %q", args[1+extra])
		}
		return nil
	}
}

// load returns the pipelines that the arguments name. Beside an error it returns those that did load.
func (a *app) load(args []string, options host.Options) ([]*host.Pipeline, error) {
	a.tuneRuntime(&options)
	options.OnEvent = a.onEvent
	var files []string
	for _, arg := range args {
		found, err := a.find(arg)
		if err != nil {
			return nil, usageError(err)
		}
		files = append(files, found...)
	}
	defer func() { a.result.start = launch.Elapsed() }()
	return host.LoadAll(files, a.registry, options)
}

func (a *app) loadOne(arg string, options host.Options) (*host.Pipeline, error) {
	pipelines, err := a.load([]string{arg}, options)
	if err != nil {
		return nil, err
	}
	if len(pipelines) > 1 {
		return nil, usageError(fmt.Errorf("%s holds %d pipelines: name one", arg, len(pipelines)))
	}
	return pipelines[0], nil
}

// find returns the files that an argument stands for: itself, the pipelines in a folder, or the pipeline whose file
// has that name.
func (a *app) find(arg string) ([]string, error) {
	info, err := os.Stat(arg)
	if err == nil && info.IsDir() {
		return a.pipelinesIn(arg)
	}
	if errors.Is(err, os.ErrNotExist) && filepath.Ext(arg) == "" {
		if w, err := host.Open(".", a.registry); err == nil {
			for _, file := range []string{arg + ".toml", filepath.Join(w.Root(), "pipelines", arg+".toml")} {
				if _, err := os.Stat(file); err == nil {
					return []string{file}, nil
				}
			}
		}
	}
	return []string{arg}, nil
}

func (a *app) pipelinesIn(folder string) ([]string, error) {
	w, err := host.Open(folder, a.registry)
	if err != nil {
		return nil, err
	}
	files, err := w.Pipelines()
	if err != nil {
		return nil, err
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		file, _ = filepath.Abs(file) // it worked for the folder
		return !strings.HasPrefix(file, folder) || (folder != w.Root() && !os.IsPathSeparator(file[len(folder)]))
	})
	if len(files) == 0 {
		return nil, diag.Errorf(diag.Span{}, "there is no pipeline in %s", folder).
			WithHint("a pipeline is a .toml file with [nodes.NAME] tables")
	}
	return files, nil
}

func (a *app) onEvent(event host.Event) {
	switch {
	case event.Warning != nil:
		a.result.warnings = append(a.result.warnings, event.Warning)
		a.screen.print(event.Warning.Render(a.screen.colour))
	case event.Log != nil:
		a.printLog(event.Log)
	case event.Finished != nil:
		a.screen.forget(event.Finished)
		if !a.result.wanted {
			a.screen.summary(event.Finished)
		}
		if !a.result.wanted && event.Finished.Timings != nil {
			a.screen.print("\n" + timingsText(a.result.start, event.Finished))
		}
	case event.Progress != nil:
		a.screen.progress(event.Progress)
	}
}

// optionalArg returns the argument at a position, or "".
func optionalArg(args []string, position int) string {
	if position < len(args) {
		return args[position]
	}
	return ""
}
