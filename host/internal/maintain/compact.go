package maintain

import (
	"context"
	"fmt"
	"strconv"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/merge"
	"github.com/weft/weft/host/table"
)

// smallFile is the size under which a file is worth rewriting.
const smallFile = 32 << 20

// Compaction is what Compact did.
type Compaction struct {
	Version                  int64
	FilesRemoved, FilesAdded int
}

// Compact rewrites the small files of each partition and bucket that has several.
func Compact(ctx context.Context, t *lake.Table, env *expr.Env, options engine.Options) (Compaction, error) {
	files, err := t.Latest.Files(ctx)
	if files = crowded(files); err != nil || len(files) == 0 {
		return Compaction{Version: t.Latest.Version()}, err
	}
	if err := t.Latest.Writable(true); err != nil {
		return Compaction{}, err
	}
	job := merge.Job{Place: t.Place, Table: t.Table, Base: t.Latest, Definition: definitionOf(t), Env: env, Engine: options}
	if job.SortBy, err = sortOf(t, env); err != nil {
		return Compaction{}, err
	}
	release, err := t.Lease(ctx)
	if err != nil {
		return Compaction{}, err
	}
	defer release()
	result, err := merge.Compact(ctx, job, files)
	if err != nil {
		return Compaction{}, err
	}
	defer result.Change.Abort()
	version, err := t.Commit(context.WithoutCancel(ctx), result.Change, table.Commit{
		Add: result.Add, Remove: result.Remove, Operation: table.Compact,
		Summary: map[string]string{"files_removed": strconv.Itoa(len(result.Remove)), "files_added": strconv.Itoa(len(result.Add))},
	}, t.Record)
	return Compaction{version, len(result.Remove), len(result.Add)}, err
}

// crowded returns, in their order, the small files that share their partition and bucket with another.
func crowded(files []table.File) (chosen []table.File) {
	slots, small := make([]string, len(files)), map[string]int{}
	for i, file := range files {
		if file.Size < smallFile {
			slots[i] = fmt.Sprintf("%#v %d %q", file.Partition, file.Bucket, file.Hidden)
			small[slots[i]]++
		}
	}
	for i, file := range files {
		if small[slots[i]] > 1 {
			chosen = append(chosen, file)
		}
	}
	return chosen
}
