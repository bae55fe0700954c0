package spark

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/host/internal/spark/driver"
	"github.com/weft/weft/host/store"
)

// keptLogs is how many logs of failed sessions a workspace keeps.
const keptLogs = 20

// Session is a running Spark, with a staging folder of its own.
type Session struct {
	*driver.Session
	Folder  string
	options driver.Options
	release func()
	swept   sync.WaitGroup

	mutex sync.Mutex
	hides []func(string) string
}

// Sessions keeps one Spark at a time, for jobs that take turns. The zero value is ready.
type Sessions struct{ current *Session }

// Open returns the last job's Spark if its settings are the same, and otherwise begins to start another. Files holds
// the cluster's staging path.
func (s *Sessions) Open(ctx context.Context, options driver.Options, files store.Store) (_ *Session, err error) {
	if c := s.current; c != nil && reflect.DeepEqual(c.options.Cluster, options.Cluster) && reflect.DeepEqual(c.options.Session, options.Session) {
		c.RestartProgress()
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.hides = append(c.hides, options.Hide)
		return c, nil
	}
	s.Close()
	c, staging := &Session{options: options, hides: []func(string) string{options.Hide}}, options.Cluster.Staging
	if c.Folder, c.release, err = Claim(ctx, files, staging); err != nil {
		return nil, err
	}
	options.Hide = c.hide
	// It outlives the pipeline that starts it. A call that is cancelled ends it.
	if c.Session, err = driver.Start(context.WithoutCancel(ctx), options); err != nil {
		c.release()
		return nil, err
	}
	c.swept.Go(func() { Sweep(ctx, files, staging) })
	s.current = c
	return c, nil
}

// hide knows the secrets of every pipeline that the session has run.
func (c *Session) hide(text string) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, hide := range c.hides {
		text = hide(text)
	}
	return text
}

// Close stops Spark, and removes its log.
func (s *Sessions) Close() {
	if log := s.stop(); log != "" {
		_ = os.Remove(log)
	}
}

// Discard stops a Spark whose job has failed, since its tasks may still run, and keeps its log.
func (s *Sessions) Discard() {
	log := s.stop()
	if log == "" {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(log))
	logs := slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), logPrefix) })
	for _, old := range logs[:max(len(logs)-keptLogs, 0)] {
		_ = os.Remove(filepath.Join(filepath.Dir(log), old.Name()))
	}
}

func (s *Sessions) stop() (log string) {
	c := s.current
	if c == nil {
		return ""
	}
	s.current = nil
	_ = c.Close() // it has nothing to save
	c.swept.Wait()
	c.release()
	return c.options.LogFile
}

const logPrefix = "spark-"

// LogFile names the log of the session that a run starts. The names sort by age.
func LogFile(folder, runID string) string { return filepath.Join(folder, logPrefix+runID+".log") }
