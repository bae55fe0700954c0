package spark

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/weft/weft/host/internal/spark/job"
)

// Script returns a job's steps as SQL under the session's settings. Those that are no queries stand as comments.
func Script(settings map[string]string, steps []job.Step) string {
	var out strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&out, "SET %s = %s;\n", key, settings[key])
	}
	node := ""
	for i, s := range steps {
		if i == 0 || s.Node != node {
			node = s.Node
			fmt.Fprintf(&out, "\n-- node %s\n", oneLine(node))
		}
		switch {
		case s.SQL == "":
			fmt.Fprintf(&out, "-- %s\n", describe(s))
		case s.View == "":
			fmt.Fprintf(&out, "%s;\n", s.SQL)
		default:
			fmt.Fprintf(&out, "CREATE OR REPLACE TEMPORARY VIEW %s AS\n%s;\n", s.View, s.SQL)
		}
	}
	return strings.TrimPrefix(out.String(), "\n")
}

func describe(s job.Step) string {
	text := "Spark"
	if s.Worker {
		text = "weft's worker"
	}
	if len(s.Reads) > 0 {
		text += ", from " + strings.Join(s.Reads, " and ")
	}
	if s.View != "" {
		text = s.View + " is made by " + text
	}
	return text + ": " + oneLine(s.Purpose)
}

// WorkerSteps lists what runs in weft's worker, and why.
func WorkerSteps(steps []job.Step) string {
	var lines []string
	for _, s := range steps {
		if line := fmt.Sprintf("  %s  [%s]\n", oneLine(s.Purpose), oneLine(s.Node)); s.Worker && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return "On Spark, nothing runs in weft's worker.\n"
	}
	return "On Spark, weft's worker does this, and Spark itself the rest:\n" + strings.Join(lines, "")
}

// oneLine keeps users' text within its comment.
func oneLine(text string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text), `\`)
}
