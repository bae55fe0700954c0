package console

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/plan"
)

// pipelineText is a pipeline's file or draft, as far as it can be understood without opening its sources.
type pipelineText struct {
	// file is its path from the workspace, and path is absolute.
	file, path string
	data       []byte
	document   plan.Value
	// decoded is nil if the text is not TOML, and then fault says why.
	decoded *config.Pipeline
	fault   error
}

// domain is "", which needs a role in all domains, if the text does not tell.
func (t *pipelineText) domain() string {
	if t.decoded == nil || t.decoded.DomainUnknown {
		return ""
	}
	return t.decoded.Domain
}

func (t *pipelineText) revision() string { return revisionOf(t.data) }

func revisionOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// text returns the bytes as they are if they are UTF-8, and whether saving the result would lose nothing.
func (t *pipelineText) text() (text string, whole bool) {
	switch {
	case utf8.Valid(t.data) && !strings.ContainsRune(string(t.data[:min(len(t.data), 2)]), 0):
		return string(t.data), true
	case t.decoded != nil: // it is UTF-16
		return t.document.Span.Source.Text, true
	}
	return strings.ToValidUTF8(string(t.data), "\ufffd"), false
}

func pipelineNamed(file string) string { return fmt.Sprintf("pipeline %q", file) }

// parsePipeline reads no secret yet.
func parsePipeline(file, path string, data []byte) *pipelineText {
	t := &pipelineText{file: file, path: path, data: data}
	t.document, t.fault = config.Parse(file, data)
	return t
}

// fill puts in the parameters and secrets of a text that is TOML.
func (r *request) fill(t *pipelineText, params map[string]string) *pipelineText {
	filled := *t
	if t.fault == nil {
		filled.decoded = r.config.Apart().Decode(t.path, t.document, params)
	}
	return &filled
}

// readPipeline returns nil if nothing lies at a path. It checks no role.
func (r *request) readPipeline(file, path string) (*pipelineText, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || !info.Mode().IsRegular():
		return nil, notFound(pipelineNamed(file))
	}
	data, err := config.ReadText(path)
	if err != nil {
		return &pipelineText{file: file, path: path, fault: fmt.Errorf("cannot read %s: %w", file, err)}, nil
	} else if !config.WouldList(file, data) {
		return nil, notFound(pipelineNamed(file))
	}
	return r.fill(parsePipeline(file, path, data), nil), nil
}

// savedPipeline returns a pipeline that exists, in a domain that the caller sees.
func (r *request) savedPipeline(file string) (saved *pipelineText, err error) {
	if file == "" {
		return nil, badRequest("this needs file, a pipeline's path from the workspace")
	} else if path, ok := r.config.PipelinePath(file); ok {
		saved, err = r.readPipeline(file, path)
	}
	if err == nil && (saved == nil || !r.sees(saved.domain())) {
		return nil, notFound(pipelineNamed(file))
	}
	return saved, err
}

// lastWalk spares the checks that follow each key stroke a walk through the whole workspace.
type lastWalk struct{ atomic.Pointer[walk] }

type walk struct {
	paths []string
	ended time.Time
}

func (l *lastWalk) pipelines(w *config.Workspace, mayLag bool) ([]string, error) {
	const lag = 10 * time.Second
	if last := l.Load(); mayLag && last != nil && time.Since(last.ended) < lag {
		return last.paths, nil
	}
	paths, err := w.Pipelines()
	if err == nil {
		l.Store(&walk{paths, time.Now()})
	}
	return paths, err
}

// allPipelines returns those of every domain, in the order of their paths.
func (r *request) allPipelines() (all []*pipelineText, err error) {
	paths, err := r.server.walked.pipelines(r.config, r.typing)
	for _, path := range paths {
		file, _ := filepath.Rel(r.config.Root, path) // it lies within
		file = filepath.ToSlash(file)
		if _, ok := r.config.PipelinePath(file); !ok {
			continue
		} else if saved, _ := r.readPipeline(file, path); saved != nil { // it may have gone since
			all = append(all, saved)
		}
	}
	return all, err
}

// draftOf returns a text that the caller would save, not yet filled in, and the saved pipeline or nil. They have the
// role in the domain of the saved one.
func (r *request) draftOf(file, text string) (draft, saved *pipelineText, err error) {
	path, ok := r.config.PipelinePath(file)
	if !ok {
		return nil, nil, badRequest("%.200q cannot be a pipeline's file: give the path from the workspace of a .toml file, "+
			"such as pipelines/orders.toml, outside hidden folders, links, tables and extensions", file)
	}
	if saved, err = r.readPipeline(file, path); saved != nil {
		err = r.need(editor, saved.domain(), pipelineNamed(file))
	}
	return parsePipeline(file, path, []byte(text)), saved, err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
