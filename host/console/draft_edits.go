package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weft/weft/host/internal/edit"
	"github.com/weft/weft/host/plan"
)

const mostEdits = 1000

type editJSON struct {
	Op    string
	Path  edit.Path
	Value json.RawMessage
}

func editDraft(r *request) (any, error) {
	var body struct {
		Text  string
		Edits []editJSON
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	} else if len(body.Edits) > mostEdits {
		return nil, badRequest("a request may hold at most %d edits", mostEdits)
	}
	text, err := edit.New(body.Text)
	if err != nil {
		return nil, invalidText(err)
	}
	for i, e := range body.Edits {
		if err := r.server.applyEdit(text, e); err != nil {
			return nil, badRequest("edit %d: %v", i+1, err)
		}
	}
	return map[string]string{"text": text.Text()}, nil
}

func (s *Server) applyEdit(text *edit.Editor, e editJSON) (err error) {
	for i, step := range e.Path {
		if number, isNumber := step.(json.Number); isNumber {
			e.Path[i], err = strconv.Atoi(string(number))
		} else if _, isKey := step.(string); !isKey {
			err = strconv.ErrSyntax
		}
		if err != nil {
			return errors.New("a path is a list of keys and whole numbers")
		}
	}
	if e.Op == "remove" {
		return text.Remove(e.Path)
	} else if e.Op != "set" && e.Op != "rename" {
		return fmt.Errorf("op must be set, remove or rename, not %.40q", e.Op)
	}
	value, err := edit.FromJSON(e.Value)
	name, _ := value.(string)
	switch {
	case err != nil:
		return fmt.Errorf("the value: %w", err)
	case e.Op == "set":
		return text.Set(e.Path, value)
	case strings.TrimSpace(name) == "":
		return errors.New("the value must be the new name")
	}
	if err := text.Rename(e.Path, name); err != nil || len(e.Path) != 2 || e.Path[0] != "nodes" {
		return err
	}
	old, _ := e.Path[1].(string)
	return s.followRename(text, old, name)
}

// followRename changes the inputs that name a node, and its name in the conditions and mappings of those who read it.
func (s *Server) followRename(text *edit.Editor, old, name string) (err error) {
	for _, node := range text.Document().Get("nodes").Items() {
		reads := false
		s.eachValue(node, func(path edit.Path, v plan.Value, option plan.Option) {
			if namesInput(option) && v.String() == old && err == nil {
				reads, err = true, text.Set(path, strings.ReplaceAll(name, "${", "$${"))
			}
		})
		if !reads {
			continue
		}
		isAlias := slices.ContainsFunc(node.Get("joins").Items(), func(join plan.Value) bool { return strings.EqualFold(join.Get("as").String(), old) })
		s.eachValue(node, func(path edit.Path, v plan.Value, option plan.Option) {
			if option.Name == "on" && option.Kind == plan.Expression && v.String() != "" && !isAlias && err == nil {
				err = text.Set(path, requalified(v.String(), old, name))
			}
		})
		if node.Get("inputs").IsSet() && node.Get("mapping").Get(old).IsSet() && err == nil {
			err = text.Rename(edit.Path{"nodes", node.Key, "mapping", old}, name)
		}
	}
	return err
}

// requalified returns a condition with name.column in place of each old.column, outside its strings.
func requalified(condition, old, name string) string {
	if !isWord(name) {
		name = "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	var out strings.Builder
	for rest := condition; rest != ""; {
		token := firstToken(rest)
		rest = rest[len(token):]
		word := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(token, "`"), "`"), "``", "`")
		if strings.EqualFold(word, old) && strings.HasPrefix(rest, ".") && !strings.HasSuffix(out.String(), ".") {
			token = name
		}
		out.WriteString(token)
	}
	return out.String()
}

// firstToken returns a word, something in quotes, or else one byte.
func firstToken(text string) string {
	quote := text[0]
	if !strings.ContainsRune("'\"`", rune(quote)) {
		return text[:max(len(text)-len(strings.TrimLeftFunc(text, isWordRune)), 1)]
	}
	for i := 1; i < len(text); i++ {
		if (quote != '`' && text[i] == '\\') || strings.HasPrefix(text[i:], "``") {
			i++
		} else if text[i] == quote {
			return text[:i+1]
		}
	}
	return text
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isWord(name string) bool {
	return name != "" && strings.TrimLeftFunc(name, isWordRune) == "" && !unicode.IsDigit(rune(name[0]))
}
