package extism

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// instance calls a guest once for each row.
type instance struct {
	module  *module
	log     func(abi.Log)
	guest   *guest
	exports []string
	scalars []scalar

	// Open sets the rest.
	export        string
	config        map[string]string
	asJSON        bool
	input, output vec.Schema
}

func (m *module) Start(ctx context.Context, log func(abi.Log)) (plugin.Instance, error) {
	g, err := m.startGuest(ctx, log)
	if err != nil {
		return nil, err
	}
	exports := m.functionsOf(g.plugin)
	return &instance{module: m, log: log, guest: g, exports: exports, scalars: scalarsOf(exports)}, nil
}

func (in *instance) Close() { in.guest.close() }

func (in *instance) Open(_ context.Context, r *abi.Request, planned *abi.Plan) error {
	i := slices.IndexFunc(in.exports, func(export string) bool { return identifier(export) == r.Class })
	if i < 0 {
		return fmt.Errorf("it has no function %q", r.Class)
	}
	in.export, in.config, in.asJSON = in.exports[i], configOf(r), planned.Shape == abi.ShapeRows
	in.input, in.output = plugin.SchemaOf(r.Inputs[0].Columns), plugin.SchemaOf(planned.Fields())
	return nil
}

func (in *instance) Side(context.Context, plan.TransformRows) error {
	return errors.New("an Extism plugin takes one input")
}

func (in *instance) Flush(context.Context) ([]plan.TransformResult, error) { return nil, nil }

func (in *instance) Process(ctx context.Context, call plan.TransformCall) ([]plan.TransformResult, error) {
	batch := call.Batches[0].Batch
	var err error
	if in.asJSON {
		batch, err = in.mapRows(ctx, batch)
	} else {
		var results *vec.Column
		results, err = in.mapValues(ctx, in.export, batch.Columns[0], in.output[0].Type)
		batch.Columns = []*vec.Column{results}
	}
	if err != nil || batch.Rows == 0 {
		return nil, err
	}
	return []plan.TransformResult{{Batch: batch}}, nil
}

func (in *instance) Function(ctx context.Context, position int, result abi.Type, args vec.Batch) (*vec.Column, error) {
	return in.mapValues(ctx, in.scalars[position].export, args.Columns[0], plugin.SchemaOf([]abi.Field{{Type: result}})[0].Type)
}

func (in *instance) mapValues(ctx context.Context, export string, column *vec.Column, t vec.Type) (*vec.Column, error) {
	column = column.Flat()
	results, room := vec.NewBuilder(t), int64(in.guest.limits.Output)
	for row := range column.Len() {
		if column.IsNull(row) {
			results.AppendNull()
			continue
		}
		output, err := in.call(ctx, export, column.Strings().Bytes(row))
		switch room -= int64(len(output)); {
		case err != nil:
		case room < 0:
			err = overOutput(in.guest.limits)
		case t.Kind == vec.String && !utf8.Valid(output):
			err = errors.New("its output is not valid UTF-8, which a string must be; take it as binary instead")
		}
		if err != nil {
			return nil, atRow(ctx, row, err)
		}
		results.AppendBytes(output)
	}
	return results.Finish(), nil
}

func (in *instance) mapRows(ctx context.Context, batch vec.Batch) (vec.Batch, error) {
	reader := newRowReader(in.output, in.guest.limits)
	values := make([]any, len(batch.Columns))
	var writer jsonWriter
	for row := range batch.Rows {
		for i, column := range batch.Columns {
			values[i] = column.Value(row)
		}
		text, err := writer.row(in.input, values)
		if err == nil {
			text, err = in.call(ctx, in.export, text)
		}
		if err == nil {
			err = reader.read(ctx, text)
		}
		if err != nil {
			return vec.Batch{}, atRow(ctx, row, err)
		}
	}
	return reader.finish(), nil
}

// call starts the guest afresh if it has exited, as one that is built as a program does after each row.
func (in *instance) call(ctx context.Context, export string, input []byte) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, fmt.Errorf("it was stopped: %w", context.Cause(ctx))
	}
	if in.guest.finished {
		in.guest.close()
		fresh, err := in.module.startGuest(ctx, in.log)
		if err != nil {
			return nil, err
		}
		in.guest = fresh
	}
	in.guest.plugin.Config = in.config
	return in.guest.call(ctx, export, input)
}

// atRow blames a row for any failure but that of a run that was stopped.
func atRow(ctx context.Context, row int, err error) error {
	if ctx.Err() != nil {
		return err
	}
	return &abi.Error{Text: err.Error(), HasRow: true, Row: row}
}
