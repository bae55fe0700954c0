package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// WorkspaceFile marks a workspace's folder.
const WorkspaceFile = "weft.toml"

// Workspace is a folder with its weft.toml, if it has one.
type Workspace struct {
	// Root and Extensions are absolute paths. Extensions is the folder of registered plugins.
	Root, Extensions string
	// Catalog is the URL of a PostgreSQL catalog, or "" for the embedded one.
	Catalog string
	// RunRetention is how long runs are kept, or 0 for ever.
	RunRetention time.Duration
	// Secrets knows every secret that was read for the workspace or its pipelines.
	Secrets *Redactor
	// Bounds is nil unless the workspace is Confined.
	Bounds *confine.Bounds
	marked bool
	// file is not expanded, so that a pipeline needs only the secrets of its own domain.
	file       plan.Value
	references references
}

// WorkspaceOptions are the keys at the top of weft.toml.
func WorkspaceOptions() []plan.Option {
	config := plan.Option{Name: "config", Kind: plan.Any, Keyed: true, Summary: "Settings for pipelines."}
	return []plan.Option{
		{Name: "catalog", Summary: "The URL of a PostgreSQL database that holds the catalog, in place of SQLite in .weft."},
		{Name: "user_extensions_base_path", Default: "extensions", Summary: "The folder of registered plugins."},
		{Name: "warehouse", Default: "warehouse", Summary: "The folder or URL under which tables lie."},
		retentionOption(),
		config,
		{Name: "connections", Kind: plan.Table, Keyed: true, Summary: "Databases, by name.", Fields: []plan.Option{
			{Name: "url", Required: true, Summary: "postgres://..., mysql://... or sqlite:PATH."},
		}},
		clusterOption(),
		smtpOption(),
		openLineageOption(),
		{Name: "domains", Kind: plan.Table, Keyed: true, Fields: []plan.Option{config}, Summary: "Groups of pipelines."},
	}
}

// OpenWorkspace returns the nearest folder, from folder upward, that holds weft.toml, or else folder itself.
func OpenWorkspace(folder string) (*Workspace, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Root: folder, Secrets: &Redactor{}}
	if root, ok := findRoot(folder); ok {
		path := filepath.Join(root, WorkspaceFile)
		if w.file, err = ReadFile(path, ShortPath(path)); err != nil {
			return nil, err
		}
		w.Root, w.marked = root, true
	}
	for _, connection := range w.file.Get("connections").Items() {
		for _, written := range append([]plan.Value{connection}, connection.Items()...) {
			w.HideURL(written.String()) // before any error can show the line
		}
	}
	for _, cluster := range w.file.Get("clusters").Items() {
		w.hideRemote(cluster.Get("remote").String())
	}
	w.hideOpenLineage(w.file.Get("openlineage"))
	var problems diag.List
	if w.file, problems = Check(w.file, WorkspaceOptions()); len(problems) == 0 {
		problems = append(w.checkClusters(), w.checkOpenLineage()...) // a misspelt master is one error, not two
	}
	for _, owner := range append([]plan.Value{w.file}, w.file.Get("domains").Items()...) {
		plain := slices.DeleteFunc(flatten("", owner.Get("config")), func(v plan.Value) bool {
			return strings.Contains(v.String(), "${")
		})
		problems = append(problems, Settings{}.apply(plain)...)
	}
	problems = append(problems, w.readCatalog()...)
	problems = append(problems, w.readRetention()...)
	problems = append(problems, w.checkSMTP()...)
	w.Extensions = w.Path(w.expander().value(w.file.Get("user_extensions_base_path"), &problems).String())
	if len(problems) > 0 {
		return nil, w.Secrets.Diagnostics(problems)
	}
	return w, nil
}

func findRoot(folder string) (string, bool) {
	for {
		if info, err := os.Stat(filepath.Join(folder, WorkspaceFile)); err == nil && !info.IsDir() {
			return folder, true
		}
		parent := filepath.Dir(folder)
		if parent == folder {
			return "", false
		}
		folder = parent
	}
}

func (w *Workspace) expander() *expander {
	return &expander{root: w.Root, secrets: w.Secrets, references: w.references}
}

// Path returns the absolute form of a local path, which if relative starts at the workspace.
func (w *Workspace) Path(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.Root, path)
}

// Locate returns the location of a path or URL as the user wrote it.
func (w *Workspace) Locate(written string) (string, error) {
	switch scheme := store.Scheme(written); {
	case strings.TrimSpace(written) == "":
		return "", errors.New("the path is empty")
	case strings.ContainsRune(written, 0):
		return "", errors.New("the path holds a NUL character")
	case scheme == "file":
		written = written[len("file://"):]
	case scheme != "":
		return scheme + written[len(scheme):], nil
	}
	return filepath.ToSlash(w.Path(written)), nil
}

// Warehouse returns the location under which tables lie.
func (w *Workspace) Warehouse() (string, error) {
	var problems diag.List
	written := w.expander().value(w.file.Get("warehouse"), &problems)
	if len(problems) > 0 {
		return "", problems
	}
	location, err := w.Locate(written.String())
	return location, diag.At(written.Span, err).Err()
}

// ShortPath returns an absolute path as seen from the current folder, if that is shorter.
func ShortPath(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && len(relative) < len(path) {
			return relative
		}
	}
	return path
}

// Pipelines returns the paths of the TOML files that declare nodes, and of all in the folder "pipelines". It leaves
// out hidden folders, registered plugins and other workspaces.
func (w *Workspace) Pipelines() (paths []string, err error) {
	root := w.Root + string(filepath.Separator) // the separator makes the walk enter a root that is a link
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission) && path != root && filepath.Base(path) != "pipelines":
			return filepath.SkipDir // such as lost+found
		case err != nil:
			return fmt.Errorf("looking for pipelines: %w", err)
		case path == root:
		case entry.IsDir() && w.skips(path):
			return filepath.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || entry.Name() == WorkspaceFile:
		case filepath.Ext(path) != ".toml":
		case strings.HasPrefix(path, w.Path("pipelines")+string(filepath.Separator)) || IsPipeline(path):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

func (w *Workspace) skips(folder string) bool {
	name := filepath.Base(folder)
	// Without a weft.toml, a pipeline in any other folder has that folder as its own workspace.
	if (!w.marked && name != "pipelines") || strings.HasPrefix(name, ".") || name == "node_modules" || folder == w.Extensions {
		return true
	}
	_, err := os.Stat(filepath.Join(folder, WorkspaceFile))
	return err == nil
}

// IsPipeline reports whether a file looks as if it declares nodes. It need not be valid.
func IsPipeline(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, err := readLimited(path, maxFileBytes)
	return err == nil && declaresNodes(data)
}

func declaresNodes(data []byte) bool {
	text, _ := decodeText(data)
	return regexp.MustCompile(`(?m)^[ \t]*\[*[ \t]*["']?nodes["']?[ \t]*[.\]=]`).MatchString(text)
}
