package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/expr"
)

// addCompletions teaches a command and those below it to complete arguments and flags. It goes by the words that their
// help shows, such as PIPELINE or FOLDER, so a new command needs no code of its own.
func (a *app) addCompletions(command *cobra.Command) {
	if command.ValidArgsFunction == nil && command.ValidArgs == nil {
		command.ValidArgsFunction = a.completeArgument
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		// This fails for a flag that has a completion of its own, which stays.
		_ = command.RegisterFlagCompletionFunc(flag.Name, a.flagCompletion(flag))
	})
	for _, child := range command.Commands() {
		a.addCompletions(child)
	}
}

// placeholder returns the word of a command's usage that stands for the argument at a position, or "".
func placeholder(command *cobra.Command, position int) string {
	usage, _, _ := strings.Cut(command.Use, " --")
	words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(usage))[1:]
	if last := len(words) - 1; last >= 0 && strings.HasSuffix(words[last], "...") {
		position = min(position, last)
	}
	return strings.TrimSuffix(optionalArg(words, position), "...")
}

func (a *app) completeArgument(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	word := placeholder(command, len(args))
	if word == "NAME" {
		word = strings.Fields(command.CommandPath())[1] // what it names
	}
	switch word {
	case "PIPELINE":
		return a.completePipeline(args, typed)
	case "NODE":
		return a.completeNode(command, args, typed)
	case "table", "TABLE", "TABLE.COLUMN":
		return offer(a.names().Tables, typed)
	case "plugin":
		return offer(a.names().Extensions, typed)
	case "functions":
		return offer(each(a.registry.Functions, func(f expr.Function) string { return f.Name }), typed)
	case "CONNECTION|PATH":
		found, _ := offer(a.names().Connections, typed)
		return found, cobra.ShellCompDirectiveDefault
	}
	return completePath(word)
}

func (a *app) flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		word, _ := pflag.UnquoteUsage(flag)
		switch {
		case flag.Name == "domain":
			return offer(a.names().Domains, typed)
		case flag.Name == "cluster":
			return offer(a.names().Clusters, typed)
		case flag.Name == "tag":
			return offer(a.names().Tags, typed)
		case flag.Name == "pipeline" && word != "FILE":
			return offer(a.names().Pipelines, typed)
		case flag.Name == "target":
			return a.completeNode(command, args, typed)
		case flag.Name == "lang":
			return offer([]string{"go", "rust", "c", "python"}, typed)
		case flag.Name == "set":
			found, directive := offer(a.parameters(args), typed)
			return found, directive | cobra.ShellCompDirectiveNoSpace
		case strings.Contains(word, "|") && word == strings.ToLower(word):
			return offer(strings.Split(word, "|"), typed)
		}
		return completePath(word)
	}
}

// completePath leaves files and folders to the shell, and keeps it from offering them for anything else.
func completePath(word string) ([]string, cobra.ShellCompDirective) {
	switch word {
	case "DIR", "FOLDER":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "PATH", "FILE", "FILE|URL", "PROGRAM":
		return nil, cobra.ShellCompDirectiveDefault
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// offer returns the names that start with what is typed. The shells read a name to a line, so one with a control
// character cannot be offered.
func offer(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, unicode.IsControl)
	}), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) names() host.Names {
	w, err := host.Open(".", a.registry)
	if err != nil {
		return host.Names{}
	}
	return w.Names()
}

// completePipeline offers the workspace's pipeline files, or else their bare names, or else any TOML file.
func (a *app) completePipeline(named []string, typed string) ([]string, cobra.ShellCompDirective) {
	var paths, bare []string
	files, _ := a.workspacePipelines()
	for _, file := range files {
		if slices.Contains(named, file) {
			continue
		}
		paths = append(paths, file)
		name := strings.TrimSuffix(filepath.Base(file), ".toml")
		if _, err := os.Stat(name); err == nil {
			continue // it would stand for that folder
		}
		if found, _ := a.find(name); len(found) == 1 && sameFile(found[0], file) {
			bare = append(bare, name)
		}
	}
	for _, names := range [][]string{paths, bare} {
		if found, directive := offer(names, typed); len(found) > 0 {
			return found, directive
		}
	}
	return []string{"toml"}, cobra.ShellCompDirectiveFilterFileExt
}

func (a *app) workspacePipelines() ([]string, error) {
	w, err := host.Open(".", a.registry)
	if err != nil {
		return nil, err
	}
	return w.Pipelines()
}

func sameFile(one, other string) bool {
	a, errA := os.Stat(one)
	b, errB := os.Stat(other)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// loadQuietly returns those of the pipelines that load.
func (a *app) loadQuietly(args []string) []*host.Pipeline {
	var files []string
	for _, arg := range args {
		found, _ := a.find(arg)
		files = append(files, found...)
	}
	pipelines, _ := host.LoadAll(files, a.registry, host.Options{})
	return pipelines
}

func (a *app) completeNode(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var nodes []string
	for _, p := range a.loadQuietly(args[:min(1, len(args))]) {
		nodes = append(nodes, p.Info().Nodes...)
	}
	return offer(nodes, typed)
}

// parameters returns "NAME=" for each parameter of the pipelines that are named, or else of the workspace's.
func (a *app) parameters(args []string) (settings []string) {
	if len(args) == 0 {
		args, _ = a.workspacePipelines()
	}
	for _, p := range a.loadQuietly(args) {
		settings = append(settings, each(p.Params(), func(name string) string { return name + "=" })...)
	}
	slices.Sort(settings)
	return slices.Compact(settings)
}
