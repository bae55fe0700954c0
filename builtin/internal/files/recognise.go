package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
)

const headBytes = 1024

// FormatNamed finds a format by its name, in any letter case.
func FormatNamed(formats []format.Format, name string) (format.Format, error) {
	var names []string
	for _, f := range formats {
		if strings.EqualFold(f.Name, name) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return format.Format{}, diag.Errorf(diag.Span{}, "unknown file format %q", name).WithHint(diag.Suggest(name, names))
}

// FormatByExtension finds the format that a file's name says, also under a codec's extension.
func FormatByExtension(formats []format.Format, name string) (format.Format, bool) {
	extension, _ := textfile.Extension(name)
	for _, f := range formats {
		if slices.Contains(f.Extensions, extension) {
			return f, true
		}
	}
	return format.Format{}, false
}

// Recognise returns the one format of the files.
func Recognise(ctx context.Context, formats []format.Format, files []File) (format.Format, error) {
	first, err := recognise(ctx, formats, files[0].File)
	if err != nil {
		return first, err
	}
	firstExtension, _ := textfile.Extension(files[0].Location)
	for _, file := range files[1:] {
		if extension, _ := textfile.Extension(file.Location); extension == firstExtension {
			continue
		}
		other, err := recognise(ctx, formats, file.File)
		if err != nil {
			return first, err
		}
		if other.Name != first.Name {
			return first, fmt.Errorf("%s is %s, but %s is %s: narrow the path with a glob, such as *%s",
				files[0].Name, first.Name, file.Name, other.Name, firstExtension)
		}
	}
	return first, nil
}

// recognise trusts a binary format's signature, then the extension, then the look of the text.
func recognise(ctx context.Context, formats []format.Format, file format.File) (format.Format, error) {
	head, err := rawHead(ctx, file)
	if err != nil {
		return format.Format{}, err
	}
	named, isNamed := FormatByExtension(formats, file.Location)
	isBinary := slices.ContainsFunc(head, func(c byte) bool { return c < '\t' && c != 1 })
	for _, f := range formats {
		// A header may start with a signature's letters, as ORC_ID does.
		if !f.Untyped && f.Recognise != nil && f.Recognise(head) && isBinary {
			return f, nil
		}
	}
	if extension, _ := textfile.Extension(file.Location); isNamed && extension != ".txt" {
		return named, nil
	}
	text, err := textfile.ReadHead(ctx, file, "", headBytes)
	if err != nil {
		return format.Format{}, err
	}
	for _, f := range formats {
		if f.Untyped && f.Recognise != nil && f.Recognise(text.Text) {
			return f, nil
		}
	}
	if slices.Contains(text.Text, 0) {
		return format.Format{}, fmt.Errorf("%s is not text, nor in a format that weft knows", file.Name)
	}
	return FormatNamed(formats, "csv")
}

func rawHead(ctx context.Context, file format.File) ([]byte, error) {
	f, err := file.Store.Open(ctx, file.Location)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head := make([]byte, min(headBytes, f.Size()))
	if n, err := f.ReadAt(head, 0); n < len(head) {
		return nil, fmt.Errorf("reading %s: %w", file.Name, err)
	}
	return head, nil
}
