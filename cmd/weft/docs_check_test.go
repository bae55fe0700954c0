//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"

	"github.com/weft/weft/builtin"
)

// weftLine finds a command within a line of a script, a crontab or a program.
var weftLine = regexp.MustCompile(`(?m)(?:^ *|[$&;|*] +|=\w+ +|["'(])(?:bin/)?weft +([a-z-][^#&;>|"\n]*)`)

// TestDocsChecked holds every command line and TOML block, whether it runs or not, to the real commands, flags and keys.
func TestDocsChecked(t *testing.T) {
	root, keys, lines := commandTree(), readKeys(t), 0
	for _, page := range readDocPages(t) {
		var commands []string
		for _, span := range codeSpan.FindAllString(strings.Join(page.prose, "\n"), -1) {
			if command, isWeft := strings.CutPrefix(strings.TrimPrefix(strings.Trim(span, "`"), "bin/"), "weft "); isWeft {
				commands = append(commands, command)
			}
		}
		for _, b := range page.blocks {
			if err := errors.Join(keys.check(b), checkExcerpt(b)); err != nil {
				t.Errorf("%s:%d: %v", page.path, b.line, err)
			}
			for _, match := range weftLine.FindAllStringSubmatch(b.text, -1) {
				commands = append(commands, match[1])
			}
		}
		for _, command := range commands {
			if err := checkCommand(root, strings.Fields(command)); err != nil {
				t.Errorf("%s: weft %s: %v", page.path, command, err)
			}
		}
		lines += len(commands)
	}
	t.Logf("%d command lines", lines)
}

func TestDocsChecksFindMistakes(t *testing.T) {
	root, keys := commandTree(), readKeys(t)
	for _, command := range []string{"rnu p.toml", `table show\|shew a.b`, "run p.toml [--fast]", "check --full-refresh"} {
		if checkCommand(root, strings.Fields(command)) == nil {
			t.Errorf("weft %s passed", command)
		}
	}
	for _, text := range []string{
		"a =", "wher = 'a'", "[config]\ntimezone = 'UTC'", "csv = { delimter = ';' }", "connections.erp.uri = 'x'",
		"nodes.a = { type = 'filter', input = 'b', where = 'c', path = 'd' }", "nodes.a = { type = 'target', input = 'b', sync = 'upsert' }",
	} {
		if keys.check(docBlock{language: "toml", text: text}) == nil {
			t.Errorf("%s passed", text)
		}
	}
}

func commandTree() *cobra.Command {
	root := (&app{registry: builtin.Registry(), stdout: &output{to: io.Discard}}).rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

// checkCommand takes words as the manual writes them, with a|b for either, and capitals or dots for any.
func checkCommand(command *cobra.Command, words []string) error {
	if len(words) > 0 && command.HasSubCommands() && words[0][0] >= 'a' && words[0][0] <= 'z' {
		var problems []error
		for name := range strings.SplitSeq(strings.ReplaceAll(words[0], `\`, ""), "|") {
			at := slices.IndexFunc(command.Commands(), func(c *cobra.Command) bool { return c.Name() == name || c.HasAlias(name) })
			if at < 0 {
				return fmt.Errorf("there is no command %s %s", command.CommandPath(), name)
			}
			problems = append(problems, checkCommand(command.Commands()[at], words[1:]))
		}
		return errors.Join(problems...)
	}
	for _, word := range words {
		flag, isFlag := strings.CutPrefix(strings.Trim(word, "[]"), "--")
		if name, _, _ := strings.Cut(flag, "="); isFlag && name != "help" && command.Flag(name) == nil {
			return fmt.Errorf("%s has no flag --%s", command.CommandPath(), name)
		}
	}
	return nil
}

// checkExcerpt holds a block to the source file that it is taken from, however that indents it.
func checkExcerpt(b docBlock) error {
	if !b.has("from") {
		return nil
	}
	source, err := os.ReadFile(filepath.Join(repository, b.markers["from"]))
	if flat := func(text string) string { return strings.Join(strings.Fields(text), " ") }; err == nil && !strings.Contains(flat(string(source)), flat(b.text)) {
		return fmt.Errorf("the block is not in %s", b.markers["from"])
	}
	return err
}

// keySchema is the part of JSON Schema in which weft json-schema says what keys there are.
type keySchema struct {
	Ref                                        string `json:"$ref"`
	Type, Pattern                              string
	Enum                                       []any
	Const                                      any
	Properties, PatternProperties, Definitions map[string]*keySchema
	AdditionalProperties, Items, If, Then, Not *keySchema
	AnyOf, AllOf                               []*keySchema
}

func (s *keySchema) UnmarshalJSON(data []byte) error {
	if string(data) == "false" {
		s.Not = &keySchema{}
		return nil
	}
	type plain keySchema
	return json.Unmarshal(data, (*plain)(s))
}

type docKeys struct{ pipeline, workspace keySchema }

func readKeys(t *testing.T) (keys docKeys) {
	for name, into := range map[string]*keySchema{"pipeline": &keys.pipeline, "workspace": &keys.workspace} {
		text, err := exec.Command("weft", "json-schema", name).Output()
		if err := errors.Join(err, json.Unmarshal(text, into)); err != nil {
			t.Fatal(err)
		}
	}
	return keys
}

// check passes part of a pipeline, part of weft.toml, or keys of nodes. A file of another kind only needs to be TOML.
func (k *docKeys) check(b docBlock) error {
	var document map[string]any
	if b.language != "toml" {
		return nil
	} else if _, err := toml.Decode(b.text, &document); err != nil || strings.HasPrefix(b.markers["file"], "extensions/") {
		return err
	}
	asPipeline, asWorkspace := k.pipeline.check(&k.pipeline, "", document), k.workspace.check(&k.workspace, "", document)
	if asPipeline == nil || asWorkspace == nil {
		return nil
	}
	for key, value := range document {
		if !slices.ContainsFunc(slices.Collect(maps.Values(k.pipeline.Definitions)), func(node *keySchema) bool {
			return node.Properties["type"] != nil && node.check(&k.pipeline, "", map[string]any{key: value}) == nil
		}) {
			return fmt.Errorf("no node takes %s so; in a pipeline, %w; in weft.toml, %w", key, asPipeline, asWorkspace)
		}
	}
	return nil
}

// check lets keys be missing, since the manual shows parts of files.
func (s *keySchema) check(root *keySchema, path string, value any) error {
	if s == nil {
		return nil
	} else if s.Ref != "" {
		return root.Definitions[filepath.Base(s.Ref)].check(root, path, value)
	}
	fits := func(other *keySchema) bool { return other.check(root, path, value) == nil }
	text, _ := value.(string)
	switch {
	case s.Not != nil && fits(s.Not):
		return fmt.Errorf("there is no key %s", strings.TrimPrefix(path, "."))
	case s.Type != "" && s.Type != jsonType(value), s.Enum != nil && !slices.Contains(s.Enum, any(text)) && jsonType(value) == "string",
		s.Const != nil && s.Const != any(text), s.Pattern != "" && !regexp.MustCompile(s.Pattern).MatchString(text),
		s.AnyOf != nil && !slices.ContainsFunc(s.AnyOf, fits):
		return fmt.Errorf("%s cannot be %v", strings.TrimPrefix(path, "."), value)
	}
	problems := []error{s.checkWithin(root, path, value)}
	for _, part := range s.AllOf {
		problems = append(problems, part.check(root, path, value))
	}
	if s.If != nil && fits(s.If) {
		problems = append(problems, s.Then.check(root, path, value))
	}
	return errors.Join(problems...)
}

func (s *keySchema) checkWithin(root *keySchema, path string, value any) error {
	var problems []error
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			problems = append(problems, s.Items.check(root, path, item))
		}
	case []map[string]any:
		for _, item := range value {
			problems = append(problems, s.Items.check(root, path, item))
		}
	case map[string]any:
		for key, member := range value {
			problems = append(problems, s.member(key).check(root, path+"."+key, member))
		}
	}
	return errors.Join(problems...)
}

func (s *keySchema) member(key string) *keySchema {
	if s.Properties[key] != nil {
		return s.Properties[key]
	}
	for pattern, schema := range s.PatternProperties {
		if regexp.MustCompile(pattern).MatchString(key) {
			return schema
		}
	}
	return s.AdditionalProperties
}

func jsonType(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any, []map[string]any:
		return "array"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		return "number"
	}
	return "string"
}
