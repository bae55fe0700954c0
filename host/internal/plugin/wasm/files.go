package wasm

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/tetratelabs/wazero"
	wasi "github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"
)

const (
	mountPoint   = "/data"
	maxOpenFiles = 64
	maxFileName  = 4096
	// unreadable is -1, as weft.read_file returns it.
	unreadable = math.MaxUint32
)

// folder is the files that one instance may read. The zero value has none.
type folder struct {
	root *os.Root
	open int
	// refusal is why the last file of this call could not be read. A guest sees only a number.
	refusal error
}

func openFolder(dir string) (folder, error) {
	if dir == "" {
		return folder{}, nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return folder{}, fmt.Errorf("the folder of files that it is granted cannot be opened: %w", err)
	}
	return folder{root: root}, nil
}

func (f *folder) close() {
	if f.root != nil {
		f.root.Close()
	}
}

func (f *folder) mount() wazero.FSConfig {
	config := wazero.NewFSConfig()
	if f.root == nil {
		return config
	}
	return config.(sysfs.FSConfig).WithSysFSMount(readOnly{&sysfs.AdaptFS{FS: f}}, mountPoint)
}

// readOnly refuses to open a file for writing. The adapter has no other way to change anything.
type readOnly struct{ wasi.FS }

func (r readOnly) OpenFile(name string, flag wasi.Oflag, perm fs.FileMode) (wasi.File, wasi.Errno) {
	if flag&(wasi.O_WRONLY|wasi.O_RDWR|wasi.O_CREAT|wasi.O_TRUNC|wasi.O_APPEND) != 0 {
		return nil, wasi.EROFS
	}
	return r.FS.OpenFile(name, flag, perm)
}

// Open implements fs.FS.
func (f *folder) Open(name string) (fs.File, error) {
	file, err := f.openFile(name)
	if err == nil {
		return file, nil
	}
	if f.refuse(name, err); errors.Is(err, fs.ErrNotExist) {
		return nil, fs.ErrNotExist
	}
	return nil, fs.ErrPermission
}

func (f *folder) refuse(name string, err error) {
	if inner := (*fs.PathError)(nil); errors.As(err, &inner) {
		err = inner.Err
	}
	f.refusal = fmt.Errorf("it could not read the file %.200q: %w", name, err)
}

func (f *folder) openFile(name string) (*openFile, error) {
	switch {
	case f.root == nil:
		return nil, errors.New("it is granted no files; an administrator grants a folder with \"weft plugin add --files DIR\"")
	case len(name) > maxFileName:
		return nil, fmt.Errorf("a name is at most %d bytes", maxFileName)
	case !fs.ValidPath(path.Clean(name)):
		return nil, errors.New("it is outside the granted folder")
	case f.open >= maxOpenFiles:
		return nil, fmt.Errorf("it has %d files open, which is the limit", maxOpenFiles)
	}
	// Opening a named pipe would otherwise wait, where no time limit reaches.
	file, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		file.Close()
		return nil, errors.New("it is neither a plain file nor a folder")
	}
	f.open++
	return &openFile{file, info, f}, nil
}

// openFile has only the methods that read.
type openFile struct {
	reader
	info   fs.FileInfo
	folder *folder
}

type reader interface {
	fs.ReadDirFile
	io.ReaderAt
	io.Seeker
}

func (o *openFile) Close() error {
	o.folder.open--
	return o.reader.Close()
}

// read copies a file into the buffer if it fits, and returns its size.
func (f *folder) read(name string, buffer []byte) (uint32, error) {
	file, err := f.openFile(strings.TrimPrefix(name, mountPoint+"/"))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size := file.info.Size()
	switch {
	case file.info.IsDir():
		return 0, errors.New("it is a folder")
	case size > math.MaxInt32:
		return 0, errors.New("it is 2GiB or more, which is too large to read whole")
	case size <= int64(len(buffer)):
		_, err = io.ReadFull(file, buffer[:size])
	}
	return uint32(size), err
}

// readFile is the import weft.read_file.
func (s *sandbox) readFile(namePtr, nameSize, ptr, size uint32) uint32 {
	s.checkTime()
	nameBytes, nameInRange := s.memory.view(namePtr, int(nameSize))
	buffer, inRange := s.memory.view(ptr, int(size))
	if !nameInRange || !inRange {
		s.stop(errors.New("it asked for a file with a name or a buffer that is out of range"))
	}
	name := string(nameBytes[:min(nameSize, 2*maxFileName)])
	size, err := s.files.read(name, buffer)
	if err != nil {
		s.files.refuse(name, err)
		return unreadable
	}
	return size
}
