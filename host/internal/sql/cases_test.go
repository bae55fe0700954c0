package sql_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var casesFlag = flag.String("cases", "testdata", "a .cases file, or a folder of them, to run")

// exprCase is one line of a .cases file: an expression, and what Spark gives for it.
type exprCase struct {
	Expr, Input string
	// Type and Values are typeof(expr), and CAST(expr AS STRING) for each row.
	Type   string
	Values []*string
	// Error is "check" if binding must fail, and "run" if binding or evaluation must.
	Error                  string
	Aggregate, Approximate bool
	Config                 struct {
		ANSI *bool
		Zone string `json:"time_zone"`
	}
}

func newEnv() *expr.Env {
	settings := expr.Settings{ANSI: true, Zone: time.UTC, Now: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	return expr.NewEnv(context.Background(), settings, builtin.Registry().Functions)
}

func TestCases(t *testing.T) {
	files := []string{*casesFlag}
	if filepath.Ext(*casesFlag) != ".cases" {
		files = must(filepath.Glob(filepath.Join(*casesFlag, "*.cases")))
	}
	env, inputs := newEnv(), map[string]input{}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".cases"), func(t *testing.T) {
			for i, line := range lines(file) {
				var c exprCase
				if err := json.Unmarshal([]byte(line), &c); err != nil {
					t.Fatalf("line %d: %v", i+1, err)
				}
				if _, ok := inputs[c.Input]; !ok {
					inputs[c.Input] = loadInput(t, c.Input)
				}
				if err := c.check(*env, inputs[c.Input]); err != nil {
					t.Errorf("line %d: %s: %v", i+1, c.Expr, err)
				}
			}
		})
	}
}

func (c exprCase) check(env expr.Env, in input) error {
	env.ANSI = c.Config.ANSI == nil || *c.Config.ANSI
	env.Zone = must(config.ParseZone(cmp.Or(c.Config.Zone, "UTC")))
	options := sql.Options{Env: &env, Scope: expr.ScopeOf("", in.schema)}
	if c.Aggregate {
		options.Allow = plan.Aggregates
	}
	bound, err := sql.Bind(diag.NewText("expr", c.Expr), options)
	switch {
	case err != nil && c.Error != "":
		return nil
	case err != nil:
		return err
	case c.Error == "check":
		return fmt.Errorf("bound as %s, want it refused", bound.Type)
	case c.Error == "" && bound.Type.String() != c.Type:
		return fmt.Errorf("type %s, want %s", bound.Type, c.Type)
	}
	text, err := env.Cast(bound, vec.String.Type())
	if err != nil {
		return err
	}
	layouts := rowLayouts(in.batch)
	if c.Aggregate {
		layouts = aggregateLayouts(in.batch)
	}
	for _, layout := range layouts {
		if err := c.compare(layout, text); err != nil {
			return fmt.Errorf("%s: %w", layout.name, err)
		}
	}
	return nil
}

func (c exprCase) compare(l layout, e *expr.Expr) error {
	got, err := l.eval(e)
	switch {
	case err != nil && c.Error != "" && !strings.Contains(err.Error(), "internal error"):
		return nil
	case err != nil:
		return err
	case c.Error != "":
		return fmt.Errorf("gave %v, want an error", got)
	case len(got) != len(c.Values):
		return fmt.Errorf("gave %d rows, want %d", len(got), len(c.Values))
	}
	for row, pointer := range c.Values {
		var want any
		if pointer != nil {
			want = *pointer
		}
		if got[row] != want && (!c.Approximate || !nearlyEqual(fmt.Sprint(got[row]), fmt.Sprint(want))) {
			return fmt.Errorf("row %d is %#v, want %#v", row+1, got[row], want)
		}
	}
	return nil
}

var number = regexp.MustCompile(`-?\d+(\.\d+)?(E-?\d+)?`)

func nearlyEqual(a, b string) bool {
	return slices.Equal(number.Split(a, -1), number.Split(b, -1)) &&
		slices.EqualFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(a, b string) bool {
			x, y := must(strconv.ParseFloat(a, 64)), must(strconv.ParseFloat(b, 64))
			return math.Abs(x-y) <= max(1e-9*max(math.Abs(x), math.Abs(y)), 1e-12)
		})
}
