package plugin

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/weft/weft/abi"
)

// Portable is an extension as a plan has used it. With it another machine makes that plan, and loads no code to do so.
type Portable struct {
	// Registration's Files is an absolute path.
	Registration Registration
	// Shipped names the file with the code, which for a folder is an archive.
	Shipped  string
	IsFolder bool
	// TakesAnyProperty says that the module is Configurable.
	TakesAnyProperty bool
	// Described is an abi.Module. Found holds one for each class that was looked up, and Plans an abi.Plan for each node.
	Described    []byte
	Found, Plans map[string][]byte
}

// Pack returns the session's extensions by name, and the paths of their code by the names that it is shipped under.
// It makes archives in a folder.
func (s *Session) Pack(dir string) (packed map[string]Portable, files map[string]string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	packed, files = map[string]Portable{}, map[string]string{}
	for key, e := range s.loaded {
		p := e.portable()
		if files[p.Shipped] = e.Path; p.IsFolder {
			files[p.Shipped] = filepath.Join(dir, p.Shipped)
			if err := archive(e.Path, files[p.Shipped]); err != nil {
				return nil, nil, fmt.Errorf("extension %q: pack %s: %w", e.Name, e.Path, err)
			}
		}
		packed[key] = p
	}
	return packed, files, nil
}

func (e *extension) portable() Portable {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	p := Portable{
		Registration: *e.Registration, Shipped: "weft-plugin-" + e.SHA256, IsFolder: isFolder(e.Path), TakesAnyProperty: e.takesAnyProperty,
		Described: abi.Encode(e.described), Found: maps.Clone(e.found), Plans: maps.Clone(e.plans),
	}
	p.Registration.Files = e.FilesPath
	return p
}

func archive(folder, to string) error {
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	defer file.Close()
	out := zip.NewWriter(file)
	err = walkCode(folder, func(name string, content []byte, mode fs.FileMode) error {
		header := &zip.FileHeader{Name: name, Method: zip.Store}
		header.SetMode(mode)
		entry, err := out.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(content)
		}
		return err
	})
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Shipment is the extensions of a plan that was made elsewhere.
type Shipment struct {
	Extensions map[string]Portable
	// Path says where a shipped file lies.
	Path func(name string) string
	// Scratch is a private folder, which outlives the session.
	Scratch string
}

func (s *Shipment) registration(key string) (*Registration, error) {
	p, ok := s.Extensions[key]
	if !ok {
		return nil, fmt.Errorf("internal error: the run's plan did not use the extension %q", key)
	}
	return &p.Registration, nil
}

// open returns an extension whose code is loaded when its first instance starts.
func (s *Shipment) open(ctx context.Context, r *Registry, key string, log Logger) (*extension, error) {
	p := s.Extensions[key]
	e := &extension{
		Registration: &p.Registration, described: &abi.Module{}, takesAnyProperty: p.TakesAnyProperty, log: log,
		shipped: true, found: p.Found, plans: p.Plans,
	}
	e.module = &lateModule{load: func() (Module, error) {
		registration := p.Registration
		code, err := s.unpack(p, &registration)
		if err != nil {
			return nil, err
		}
		return r.load(ctx, &registration, code)
	}}
	return e, abi.Decode(p.Described, e.described)
}

// unpack checks the code that came, and sets the registration's Path.
func (s *Shipment) unpack(p Portable, r *Registration) (code []byte, err error) {
	r.Path = s.Path(p.Shipped)
	if p.IsFolder {
		if r.Path, err = extract(r.Path, s.Scratch, path.Base(r.Module)); err != nil {
			return nil, fmt.Errorf("its code cannot be unpacked on the executor: %w", err)
		}
	}
	code, hash, err := readCode(r.Path)
	if err != nil {
		return nil, fmt.Errorf("its code cannot be read on the executor: %w", err)
	}
	if hash != r.SHA256 {
		return nil, fmt.Errorf("the code that reached the executor has the hash %.12s, not %.12s", hash, r.SHA256)
	}
	if !p.IsFolder {
		// Runtimes take a module's bytes, and of its path only the name.
		r.Path = filepath.Join(s.Scratch, path.Base(r.Module))
	}
	return code, nil
}

func extract(from, scratch, name string) (string, error) {
	packed, err := zip.OpenReader(from)
	if err != nil {
		return "", err
	}
	defer packed.Close()
	room := uint64(maxFolderSize)
	for i, file := range packed.File {
		if file.UncompressedSize64 > room || i >= maxFolderFiles || !file.Mode().IsRegular() {
			return "", fmt.Errorf("%s is not an archive of a plugin's folder", from)
		}
		room -= file.UncompressedSize64
	}
	dir, err := os.MkdirTemp(scratch, "plugin-")
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, name)
	return dir, os.CopyFS(dir, packed)
}

// lateModule is loaded only if an instance is asked for.
type lateModule struct {
	load   func() (Module, error)
	once   sync.Once
	module Module
	err    error
}

func (m *lateModule) Start(ctx context.Context, log func(abi.Log)) (Instance, error) {
	if m.once.Do(func() { m.module, m.err = m.load() }); m.err != nil {
		return nil, m.err
	}
	return m.module.Start(ctx, log)
}

func (m *lateModule) Close() {
	if m.once.Do(func() { m.err = os.ErrClosed }); m.err == nil {
		m.module.Close()
	}
}

// answer returns what the extension says to a question, and keeps that under a key for other machines.
func answer[T any, M interface {
	*T
	abi.Message
}](e *extension, kept map[string][]byte, key string, ask func() (M, error)) (said M, err error) {
	if e.shipped {
		encoded, ok := kept[key]
		if !ok {
			return nil, fmt.Errorf("internal error: the run's plan did not ask it about %q", key)
		}
		said = new(T)
		return said, abi.Decode(encoded, said)
	}
	if said, err = ask(); err == nil && said != nil {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		kept[key] = abi.Encode(said)
	}
	return said, err
}
