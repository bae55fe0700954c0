// Package config reads pipeline files and weft.toml into values that know their places, with parameters and secrets
// filled in.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

const (
	maxFileBytes = 16 << 20
	maxDepth     = 64
)

// ReadFile parses the TOML file at path. Messages call it name.
func ReadFile(path, name string) (plan.Value, error) {
	data, err := readLimited(path, maxFileBytes)
	if err != nil {
		return plan.Value{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return Parse(name, data)
}

// readLimited returns a file's bytes. Its errors leave the naming of the file to the caller.
func readLimited(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Parse returns the table that a TOML document holds. The library judges the document and gives its values; a scan of
// our own finds where they stand, which the library does not tell.
func Parse(name string, data []byte) (plan.Value, error) {
	text, err := decodeText(data)
	if err != nil {
		return plan.Value{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	source := &diag.Source{Name: name, Text: text}
	if filepath.Base(name) == WorkspaceFile {
		defer func() { source.Text = starPasswords(text) }() // from here on it is only shown
	}
	if at := firstInvalidByte(text); at >= 0 {
		return plan.Value{}, diag.Errorf(diag.Span{Source: source, Start: at, End: at + 1}, "this is not UTF-8 text").
			WithHint("save the file as UTF-8")
	}
	// The scan comes first because the library has no limit of nesting.
	root, scanErr := scan(source)
	if errors.Is(scanErr, errTooDeep) {
		return plan.Value{}, scanErr
	}
	values := map[string]any{}
	if _, err := toml.Decode(text, &values); err != nil {
		return plan.Value{}, syntaxError(source, err)
	}
	if scanErr != nil {
		return plan.Value{}, scanErr
	}
	return root.value(values)
}

// decodeText returns UTF-8 with plain line feeds, so that a file means the same however an editor saved it.
func decodeText(data []byte) (string, error) {
	littleEndian := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || (len(data) > 1 && data[0] != 0 && data[1] == 0)
	bigEndian := bytes.HasPrefix(data, []byte{0xfe, 0xff}) || (len(data) > 1 && data[0] == 0 && data[1] != 0)
	if littleEndian || bigEndian {
		order := unicode.BigEndian
		if littleEndian {
			order = unicode.LittleEndian
		}
		if len(data)%2 != 0 {
			return "", errors.New("it starts as UTF-16 text, but ends in the middle of a character")
		}
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", err
		}
	}
	text := strings.TrimLeft(string(data), "\ufeff")
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}

func firstInvalidByte(text string) int {
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], "\ufffd") {
			return at
		}
	}
	return -1
}

func syntaxError(source *diag.Source, err error) error {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return diag.Errorf(diag.Span{Source: source}, "invalid TOML: %w", err)
	}
	start := min(max(parseErr.Position.Start, 0), len(source.Text))
	span := diag.Span{Source: source, Start: start, End: min(start+max(parseErr.Position.Len, 0), len(source.Text))}
	d := diag.Errorf(span, "invalid TOML: %s", parseErr.Message)
	line, _, _ := strings.Cut(source.Text[strings.LastIndexByte(source.Text[:start], '\n')+1:], "\n")
	switch message := parseErr.Message; {
	case strings.ContainsAny(line, "\u00a0\u2007\u202f\u200b\u3000\ufeff"):
		d.Hint = "this line holds a no-break or invisible space, as pasted text often does: type plain spaces"
	case strings.Contains(message, "escape") || strings.Contains(message, "hexadecimal digits after"):
		d.Hint = `a backslash stands for itself in 'single quotes'; in double quotes, write \\`
	case strings.Contains(message, "cannot contain newlines"):
		d.Hint = `close the string, or use """three quotes""" for one of several lines`
	case strings.HasPrefix(message, "expected value but found"):
		d.Hint = `text needs straight quotes around it, as in type = "filter"`
	}
	return d
}

// value joins the places under p with the library's data for them.
func (p *place) value(data any) (plan.Value, error) {
	v := plan.Value{Key: p.key, KeySpan: p.keySpan, Span: p.span, Data: data}
	var err error
	switch data := data.(type) {
	case bool, int64, float64, time.Time:
	case string:
		if p.text.Value != data {
			p.text = diag.Text{Value: data, Span: p.span}
		}
		v.Data = p.text
	case []any:
		v.Data, err = itemsOf(p, data)
	case []map[string]any:
		v.Data, err = itemsOf(p, data)
	case map[string]any:
		if len(p.members) != len(data) {
			return v, p.redefined()
		}
		members := make(plan.Members, len(p.members))
		for i, member := range p.members {
			if members[i], err = member.value(data[member.key]); err != nil {
				return v, err
			}
		}
		v.Data = members
	default:
		err = p.redefined()
	}
	return v, err
}

func itemsOf[T any](p *place, data []T) (list plan.List, err error) {
	if len(p.items) != len(data) {
		return nil, p.redefined()
	}
	list = make(plan.List, len(data))
	for i, item := range p.items {
		if list[i], err = item.value(data[i]); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// redefined reports a document in which the library let one definition replace another.
func (p *place) redefined() error {
	return diag.Errorf(p.span, "invalid TOML: this value is defined more than once")
}
