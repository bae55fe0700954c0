package nodes

import (
	"context"
	"io"
	"strings"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// writeFile writes the input to the one file that a target's path names.
func writeFile(b plan.Builder, input *plan.Op) (*plan.Op, error) {
	path := b.Options().Get("path")
	location, files, err := b.Locate(path.Text())
	if err != nil {
		return nil, err
	}
	_, err = b.Pin("the kind of file", func() ([]byte, error) { // so that a cluster's tasks do not ask again
		if info, err := files.Stat(b.Context(), location); (err == nil && info.IsFolder) || strings.HasSuffix(path.String(), "/") {
			return nil, path.Errorf("%q is a folder, and a target's path names one file", path.String())
		}
		return []byte{}, nil
	})
	if err != nil {
		return nil, err
	}
	fileFormat, err := targetFormat(b)
	if err != nil {
		return nil, err
	}
	options, err := fileWriteOptions(b, fileFormat)
	if err != nil {
		return nil, err
	}
	if _, err := fileFormat.Create(io.Discard, input.Schema, options); err != nil {
		return nil, placeFormatError(b.Options(), path, err)
	}
	return plan.NewWrite(input, path.String(), func(ctx context.Context) (plan.Stage, error) {
		file, err := files.Create(ctx, location, false)
		if err != nil {
			return nil, err
		}
		writer, err := fileFormat.Create(file, input.Schema, options)
		if err != nil {
			file.Abort()
			return nil, err
		}
		return fileStage{writer, file}, nil
	}), nil
}

func targetFormat(b plan.Builder) (format.Format, error) {
	if name := b.Options().Get("format"); name.IsSet() {
		named, err := files.FormatNamed(b.Formats(), name.String())
		return named, diag.At(name.Span, err).Err()
	}
	path := b.Options().Get("path")
	found, ok := files.FormatByExtension(b.Formats(), path.String())
	if ok {
		return found, nil
	}
	var extensions []string
	for _, f := range b.Formats() {
		extensions = append(extensions, f.Extensions[:min(len(f.Extensions), 1)]...)
	}
	return found, path.Errorf("the name %q does not say which format to write", path.String()).
		WithHint("set format, or end the name with one of " + strings.Join(extensions, ", "))
}

func fileWriteOptions(b plan.Builder, fileFormat format.Format) (format.WriteOptions, error) {
	path, compression := b.Options().Get("path"), b.Options().Get("compression")
	options := format.WriteOptions{Settings: b.Env().Settings, Compression: compression.String()}
	extension, codec := textfile.Extension(path.String())
	switch {
	case codec == "":
	case !fileFormat.Untyped:
		return options, path.Errorf("a %s file is compressed inside, not as a whole", fileFormat.Name).
			WithHint("drop the last extension, and set compression")
	case compression.IsSet() && !strings.EqualFold(compression.String(), codec):
		return options, compression.Errorf("compression is %q, but the file's name says %s", compression.String(), codec)
	default:
		options.Compression = codec
	}
	var err error
	options.CSV, err = csvOptionsOf(b.Options().Get("csv"), fileFormat)
	if fileFormat.Name == "csv" && options.CSV.Delimiter == "" {
		options.CSV.Delimiter = textfile.DelimiterOf(extension)
	}
	return options, err
}

type fileStage struct {
	format.Writer
	file store.Writer
}

func (s fileStage) Commit(context.Context) error { return s.file.Commit() }

func (s fileStage) Abort() { s.file.Abort() }
