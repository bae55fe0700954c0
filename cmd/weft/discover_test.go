package main

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

// runSQLite runs the statements of a file on a database.
func runSQLite(ts *testscript.TestScript, args []string) {
	db, err := sql.Open("sqlite", ts.MkAbs(args[0]))
	ts.Check(err)
	_, err = db.Exec(ts.ReadFile(args[1]))
	ts.Check(errors.Join(err, db.Close()))
}

// checkNowhere fails if a pattern is in the last output, or in the name or bytes of a file under a folder. The
// workspace's own settings may hold it.
func checkNowhere(ts *testscript.TestScript, args []string) {
	pattern := regexp.MustCompile("(?i)" + args[0])
	if found := pattern.FindString(ts.ReadFile("stdout") + ts.ReadFile("stderr")); found != "" {
		ts.Fatalf("the output holds %q", found)
	}
	ts.Check(filepath.WalkDir(ts.MkAbs(args[1]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "weft.toml" {
			return err
		}
		data, err := os.ReadFile(path)
		if found := pattern.FindString(path + string(data)); found != "" {
			ts.Fatalf("%s holds %q", path, found)
		}
		return err
	}))
}
