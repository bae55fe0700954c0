package pgvalue

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/weft/weft/host/vec"
)

const sendBytes = 64 << 10

// CopyWriter turns batches into the stream of COPY FROM.
type CopyWriter struct {
	schema vec.Schema
	types  []Type
	// forms is nil if the stream is text.
	forms []func(*vec.Column) encoder
	text  []byte
}

// NewCopyWriter returns a writer of batches of the schema into columns of the types.
func NewCopyWriter(schema vec.Schema, types []Type) (*CopyWriter, error) {
	w, isBinary := &CopyWriter{schema: schema, types: types}, true
	for i, field := range schema {
		if _, err := ColumnType(field.Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		} else if !types[i].takes(field.Type) {
			return nil, fmt.Errorf("column %q: %s does not hold every %s exactly: cast it first", field.Name, types[i].Native, field.Type)
		}
		w.forms = append(w.forms, binaryForm(field.Type, types[i]))
		isBinary = isBinary && w.forms[i] != nil
	}
	if !isBinary {
		w.forms = nil
	}
	return w, nil
}

// Format is "binary", or "text" if the server has to parse some column.
func (w *CopyWriter) Format() string {
	if w.forms == nil {
		return "text"
	}
	return "binary"
}

// Stream writes batches until next returns io.EOF.
func (w *CopyWriter) Stream(to io.Writer, next func() (vec.Batch, error)) error {
	var pending, end []byte
	if w.forms != nil {
		pending, end = []byte(copyHeader), []byte(copyEnd)
	}
	for {
		batch, err := next()
		if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a failure, not the end
			_, err = to.Write(append(pending, end...))
			return err
		} else if err != nil {
			return err
		}
		if pending, err = w.send(to, pending, batch.Flat()); err != nil {
			return err
		}
	}
}

func (w *CopyWriter) send(to io.Writer, pending []byte, batch vec.Batch) (_ []byte, err error) {
	encoders := make([]encoder, len(batch.Columns))
	for i, c := range batch.Columns {
		if w.forms != nil {
			encoders[i] = w.forms[i](c)
		} else {
			encoders[i] = checkedText(c, w.types[i])
		}
	}
	for row := range batch.Rows {
		if w.forms != nil {
			pending = binary.BigEndian.AppendUint16(pending, uint16(len(encoders)))
		}
		for i, c := range batch.Columns {
			if w.forms != nil {
				pending, err = appendField(pending, encoders[i], row, c.IsNull(row))
			} else {
				pending, err = w.appendText(pending, encoders[i], row, c.IsNull(row), i == len(encoders)-1)
			}
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", w.schema[i].Name, err)
			}
		}
		if len(pending) >= sendBytes {
			if _, err := to.Write(pending); err != nil {
				return nil, err
			}
			pending = pending[:0]
		}
	}
	return pending, nil
}

func checkedText(c *vec.Column, to Type) encoder {
	if c.Type.Kind == vec.Array {
		return arrayText(c, checkedText(c.Child(0), *to.element))
	}
	return to.checked(textEncoder(c))
}

func (w *CopyWriter) appendText(dst []byte, encode encoder, row int, isNull, isLast bool) (_ []byte, err error) {
	end := byte('\t')
	if isLast {
		end = '\n'
	}
	if isNull {
		return append(dst, '\\', 'N', end), nil
	}
	if w.text, err = encode(w.text[:0], row); err != nil {
		return nil, err
	}
	for _, b := range w.text {
		switch b {
		case '\\':
			dst = append(dst, `\\`...)
		case '\t':
			dst = append(dst, `\t`...)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		default:
			dst = append(dst, b)
		}
	}
	return append(dst, end), nil
}
