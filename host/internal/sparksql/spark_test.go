//go:build integration

package sparksql_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/spark/failure"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var casesFlag = flag.String("cases", "", "patterns of .cases files to run whole, with commas between")

// sampleEvery is how many lines of the native engine's cases, and of the package's own, one stands for, unless
// WEFT_SPARK_CASES is "all" or -cases names the files.
const sampleEvery, ownEvery = 12, 3

// exprCase is one line of a .cases file, with what weft makes of it.
type exprCase struct {
	Expr, Input string
	// Fold has the expression's value printed in its place.
	Fold   bool
	Config struct {
		ANSI *bool
		Zone string `json:"time_zone"`
	}

	bound *expr.Expr
	text  sparksql.Text
	want  *vec.Column
	err   error
}

// group is the cases that may share a query.
type group struct {
	Session      map[string]string
	Input        string
	Folds, Fails bool
	Expressions  []string
	cases        []exprCase
}

type answer struct {
	Type string
	// Values are cast to string, and in hexadecimal.
	Values  []*string
	Failure *step.Failure
}

func TestIntegrationPrintedExpressionsMatchNative(t *testing.T) {
	groups, counts := groupCases(t)
	path := filepath.Join(t.TempDir(), "answers.json")
	command := exec.CommandContext(t.Context(), "python3", "testdata/answer.py", path)
	command.Stdin = bytes.NewReader(must(json.Marshal(groups)))
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var answers [][]answer
	must(0, json.Unmarshal(must(os.ReadFile(path)), &answers))
	for g, group := range groups {
		for i, c := range group.cases {
			outcome, err := c.compare(t, answers[g][i])
			if counts[outcome]++; err != nil {
				t.Errorf("%.300s (%s, ansi %s)\n%.600s\n%.600v", c.Expr, c.Input, group.Session["spark.sql.ansi.enabled"], c.text.SQL, err)
			}
		}
	}
	if t.Log(counts); counts["equal"] < 5*counts["inexact"] {
		t.Error("too few expressions are printed")
	}
}

func chosenLines() (chosen []string) {
	if *casesFlag == "" {
		return slices.Concat(sample(sharedCases+"/*.cases", sampleEvery), sample("testdata/*.cases", ownEvery))
	}
	for pattern := range strings.SplitSeq(*casesFlag, ",") {
		chosen = append(chosen, sample(pattern, 1)...)
	}
	return chosen
}

func sample(pattern string, every int) (chosen []string) {
	var all []string
	for _, file := range must(filepath.Glob(pattern)) {
		all = append(all, lines(file)...)
	}
	for i, line := range all {
		if i%every == 0 || os.Getenv("WEFT_SPARK_CASES") == "all" {
			chosen = append(chosen, line)
		}
	}
	return chosen
}

func groupCases(t *testing.T) (groups []*group, counts map[string]int) {
	t.Helper()
	// The second order is the same as the first, but cannot be inverted.
	orders := [][]sparksql.OrderTerm{
		{{SQL: "place", Type: vec.Int64.Type(), NullsFirst: true}},
		{{SQL: "string(999 - place)", Type: vec.String.Type(), Descending: true}},
	}
	counts, env, inputs, byKey := map[string]int{}, newEnv(), map[string]input{}, map[string]*group{}
	for _, line := range chosenLines() {
		var c exprCase
		must(0, json.Unmarshal([]byte(line), &c))
		if _, ok := inputs[c.Input]; !ok {
			inputs[c.Input] = loadInput(c.Input)
		}
		in, env := inputs[c.Input], *env
		env.ANSI, env.Zone = c.Config.ANSI == nil || *c.Config.ANSI, must(config.ParseZone(cmp.Or(c.Config.Zone, "UTC")))
		printer := sparksql.Printer{Settings: env.Settings}
		if c.bound, c.err = bind(&env, in.schema[:len(in.schema)-1], c.Expr); c.err != nil {
			counts["refused by check"]++
			continue
		}
		if c.Fold {
			c.bound = expr.LitOf(must(expr.Fold(env.Ctx, c.bound)))
		}
		if printer.Inexact(c.bound) != nil {
			counts["inexact"]++
			continue
		}
		c.want, c.err = in.native(must(env.Cast(c.bound, vec.String.Type())))
		folds := c.bound.Any(func(part *expr.Expr) bool { return part.Op == expr.Aggregate })
		key := fmt.Sprint(c.Input, env.ANSI, env.Zone, folds, c.err != nil)
		if byKey[key] == nil {
			byKey[key] = &group{Session: sparksql.Session(env.Settings), Input: in.query, Folds: folds, Fails: c.err != nil}
			groups = append(groups, byKey[key])
		}
		for i, order := range orders {
			if g := byKey[key]; i == 0 || sparksql.NeedsOrder(c.bound) {
				c.text = must(printer.Aggregate(c.bound, sparksql.Columns(in.schema), order))
				g.Expressions, g.cases = append(g.Expressions, c.text.SQL), append(g.cases, c)
			}
		}
	}
	return groups, counts
}

func (c exprCase) compare(t *testing.T, got answer) (outcome string, _ error) {
	t.Helper()
	switch {
	case got.Failure != nil && c.err != nil:
		return c.compareErrors(t, got.Failure)
	case got.Failure != nil:
		return "wrong", got.Failure
	case c.err != nil:
		return "wrong", fmt.Errorf("no error, want %w", c.err)
	case got.Type != c.bound.Type.String() || len(got.Values) != c.want.Len():
		return "wrong", fmt.Errorf("%d rows of %s, want %d of %s", len(got.Values), got.Type, c.want.Len(), c.bound.Type)
	}
	outcome = "equal"
	for row, digits := range got.Values {
		var value any
		if digits != nil {
			value = string(must(hex.DecodeString(*digits)))
		}
		switch want := c.want.Value(row); {
		case value == want:
		case c.addsFloats() && nearlyEqual(value, want):
			outcome = "equal but for the order of a sum"
		default:
			return "wrong", fmt.Errorf("row %d is %.200q, want %.200q", row+1, value, want)
		}
	}
	return outcome, nil
}

func (c exprCase) compareErrors(t *testing.T, got *step.Failure) (outcome string, _ error) {
	t.Helper()
	query := failure.Query{Op: &plan.Op{Node: "n"}, Text: sparksql.Concat("SELECT ", c.text)}
	var want, explained *diag.Diagnostic
	if !errors.As(c.err, &want) || !errors.As(failure.Explain(got, []failure.Query{query}), &explained) {
		return "wrong", errors.New("an error is no diagnostic")
	}
	if explained.Message == want.Message && explained.Span == want.Span {
		return "fail in the same words and place", nil
	}
	t.Logf("%s\nweft:  %v\nSpark: %v", c.Expr, want, explained)
	if text := explained.Error(); strings.Contains(text, "\n") || strings.Contains(text, "spark.sql.") || strings.Contains(text, "SQLSTATE") {
		return "wrong", fmt.Errorf("the error is not in weft's form: %w", explained)
	}
	if strings.HasPrefix(got.Class, "PARSE_") || strings.HasPrefix(got.Class, "UNRESOLVED_") || strings.HasPrefix(got.Class, "DATATYPE_") {
		return "wrong", fmt.Errorf("the SQL is invalid: %w", got)
	}
	if explained.Span == want.Span {
		return "fail at the same place", nil
	}
	if explained.Span.Known() {
		return "wrong", fmt.Errorf("got %w, want %w", explained, want)
	}
	return "fail without a place", nil
}

// addsFloats reports whether the last digits depend on the order in which rows are added up.
func (c exprCase) addsFloats() bool {
	names := []string{"sum", "try_sum", "avg", "try_avg", "stddev_pop", "stddev_samp", "var_pop", "var_samp", "covar_pop", "covar_samp"}
	return c.bound.Any(func(part *expr.Expr) bool { return part.Type.IsFloat() && slices.Contains(names, part.Name) })
}

func nearlyEqual(a, b any) bool {
	x, errX := strconv.ParseFloat(fmt.Sprint(a), 64)
	y, errY := strconv.ParseFloat(fmt.Sprint(b), 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= 1e-12*max(math.Abs(x), math.Abs(y), 1)
}
