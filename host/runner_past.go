package host

import (
	"context"

	"github.com/weft/weft/host/internal/catalog"
)

const killedError = "its process ended without a word, perhaps after it had committed"

// mournKilled closes the records of killed runs, and tells the subscribers of those that a server had started.
func (w *watcher) mournKilled(ctx context.Context) {
	killed, err := w.catalogOf(w.current).CloseKilledRuns(context.WithoutCancel(ctx), killedError)
	w.complain("killed runs cannot be looked for", err)
	for _, run := range killed {
		if !run.Sole {
			continue
		}
		recorded := recalled(run)
		w.tally(recorded)
		if file := w.files[run.File]; file != nil && file.pipeline != nil {
			p := file.pipeline
			w.busy.Go(func() { w.tell(ctx, p, recorded, nil) })
		}
	}
}

// recallSuccesses puts each pipeline's last success into the figures, so that it outlasts a restart.
func (w *watcher) recallSuccesses(ctx context.Context) error {
	for _, file := range w.files {
		if file.pipeline == nil {
			continue
		}
		info := file.pipeline.Info()
		found, err := w.catalogOf(w.current).RunsWhere(ctx, catalog.RunFilter{Pipeline: info.Name, Limit: 1}, func(run catalog.Run) bool {
			return run.Status == string(Succeeded) && run.IsOf(info.Domain, info.Name)
		})
		if err != nil {
			return err
		}
		for _, run := range found {
			w.mutex.Lock()
			if total := w.totalOf(info, Succeeded); total.Last.IsZero() {
				total.Last = run.Started.Add(run.Elapsed)
			}
			w.mutex.Unlock()
		}
	}
	return nil
}
