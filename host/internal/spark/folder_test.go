package spark

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/internal/alive"
	"github.com/weft/weft/host/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASweepTakesOnlyWhatDeadRunsLeft(t *testing.T) {
	staging, stores := filepath.ToSlash(t.TempDir()), builtin.Registry().Stores
	local := slices.IndexFunc(stores, func(p store.Provider) bool { return slices.Contains(p.Schemes, "") })
	files, err := stores[local].Open(t.Context(), staging, func(string) string { return "" })
	must(t, err)
	ended := exec.Command(os.Args[0], "-test.run=^$")
	must(t, ended.Run())

	fill := func(folder string) string {
		must(t, store.WriteFile(t.Context(), files, folder+"/job/part", nil, false))
		return folder
	}
	unleased := func() string { return fill(store.Join(staging, folderPrefix+uuid.NewString())) }
	leased := func(machine string, age time.Duration) string {
		folder := unleased()
		data, _ := json.Marshal(lease{leaseVersion, machine, ended.Process.Pid})
		must(t, os.WriteFile(folder+leaseSuffix, data, 0o600))
		must(t, os.Chtimes(folder+leaseSuffix, time.Time{}, time.Now().Add(-age)))
		return folder
	}
	own, release, err := Claim(t.Context(), files, staging)
	must(t, err)
	stay := []string{fill(own), leased("elsewhere", time.Minute), fill(store.Join(staging, folderPrefix+"notes"))}
	gone := []string{leased(alive.Machine(), 0), leased("elsewhere", time.Hour), unleased()}

	Sweep(t.Context(), files, staging)
	for _, folder := range stay {
		_, err := os.Stat(folder + "/job/part")
		must(t, err)
	}
	release()
	for i, folder := range append(gone, own) {
		if left, _ := filepath.Glob(folder + "*"); len(left) > 0 {
			t.Errorf("folder %d has left %q", i, left)
		}
	}
}
