package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
)

const maintainedPipeline = `[params]
format = ""
in = ""
managed = "weft"
new = "add"
[nodes.in]
type = "source"
path = "${in}"
[nodes.out]
type = "target"
input = "in"
table = "mart.items"
format = "${format}"
managed = "${managed}"
sync = "append"
on_new_column = "${new}"
partition_by = ["part"]
sort_by = ["id desc"]
`

// maintained returns a function that runs weft in a new workspace, and gives its output's lines, sorted.
func maintained(t *testing.T) (folder string, weft func(args string) string) {
	folder = t.TempDir()
	for name, text := range map[string]string{
		"p.toml": maintainedPipeline, "a.csv": "id,part\n1,x\n2,y\n", "b.csv": "id,part,more\n3,x,m\n", "c.csv": "id,part\n4,x\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder, func(args string) string {
		t.Helper()
		command, stderr := exec.CommandContext(t.Context(), "weft", strings.Fields(args)...), &strings.Builder{}
		command.Dir, command.Stderr = folder, stderr
		out, err := command.Output()
		if err != nil {
			t.Fatalf("weft %s: %v\n%s", args, err, stderr)
		}
		return strings.Join(slices.Sorted(slices.Values(strings.Fields(string(out)))), " ")
	}
}

func TestEveryFormatIsMaintained(t *testing.T) {
	for _, format := range builtin.Registry().Tables {
		t.Run(format.Name, func(t *testing.T) {
			folder, weft := maintained(t)
			run := "run p.toml --now 2020-01-01T00:00:00Z --set format=" + format.Name + " --set in="
			const first, wider, last = "1,x 2,y id,part", "1,x, 2,y, 3,x,m id,part,more", "1,x 2,y 4,x id,part"
			for _, step := range [][2]string{
				{run + "a.csv", first},
				{run + "b.csv", wider},
				{"table compact mart.items", wider},
				{"table vacuum mart.items", wider},
				{"table restore mart.items --version 0", first},
				{"table restore mart.items --version 1", wider},
				{"table restore mart.items --version 0", first},
				{"table vacuum mart.items --keep 1", first},
				{run + "c.csv", last},
				{"table compact mart.items", last},
				{"table vacuum mart.items --keep 1", last},
			} {
				weft(step[0])
				if got := weft("table show mart.items --format csv"); got != step[1] {
					t.Fatalf("after %s: got %s, want %s", step[0], got, step[1])
				}
			}
			if files, _ := filepath.Glob(folder + "/warehouse/mart/items/part=x/*"); len(files) > 1 {
				t.Errorf("the vacuum left %v", files)
			}
			weft("table drop mart.items")
			if left, _ := filepath.Glob(folder + "/warehouse/mart/*"); len(left) > 0 {
				t.Errorf("the drop left %v", left)
			}
		})
	}
}

func TestADropLeavesAUsersTable(t *testing.T) {
	folder, weft := maintained(t)
	weft("run p.toml --set format=delta --set in=a.csv")
	weft("run p.toml --set format=delta --set in=c.csv --set managed=user_with_data --set new=fail")
	weft("table drop mart.items")
	if got := weft("table show mart.items --format csv"); got != "1,x 2,y 4,x id,part" {
		t.Errorf("%s holds %s", folder, got)
	}
}
