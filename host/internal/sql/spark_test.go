//go:build integration

package sql_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	seedFlag  = flag.Uint64("seed", 1, "the seed of the expressions to compare with Spark")
	countFlag = flag.Int("expressions", 400, "how many expressions to compare with Spark")
)

func TestIntegrationRandomExpressionsMatchSpark(t *testing.T) {
	random := rand.New(rand.NewPCG(*seedFlag, 0))
	names, inputs := []string{"numbers", "strings", "times", "raw"}, map[string]input{}
	for _, name := range names {
		inputs[name] = loadInput(t, name)
	}
	questions := make([]exprCase, *countFlag)
	for i := range questions {
		c, ansi := &questions[i], random.IntN(2) == 0
		c.Input = names[i%len(names)]
		c.Config.ANSI, c.Config.Zone = &ansi, []string{"UTC", "America/New_York"}[random.IntN(2)]
		c.Expr = generator{random, inputs[c.Input].schema}.next()
	}
	env, withValues := newEnv(), 0
	for _, c := range askSpark(t, questions) {
		if c.Error == "" {
			withValues++
		}
		if err := c.check(*env, inputs[c.Input]); err != nil {
			t.Errorf("%s (%s, ansi %t, %s): %v", c.Expr, c.Input, *c.Config.ANSI, c.Config.Zone, err)
		}
	}
	if withValues < len(questions)*2/3 {
		t.Errorf("Spark gave values for only %d of %d expressions", withValues, len(questions))
	}
}

// askSpark returns the cases with Spark's answers filled in.
func askSpark(t *testing.T, questions []exprCase) (answers []exprCase) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "answers.cases")
	command := exec.CommandContext(t.Context(), "python3", "testdata/answer.py", "testdata/inputs", path)
	command.Stdin = bytes.NewReader(must(json.Marshal(questions)))
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	must(0, json.Unmarshal([]byte("["+strings.Join(lines(path), ",")+"]"), &answers))
	if len(answers) != len(questions) {
		t.Fatalf("Spark answered %d of %d expressions", len(answers), len(questions))
	}
	return answers
}
