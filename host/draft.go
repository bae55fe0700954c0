package host

import (
	"context"

	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/vec"
)

// LoadText is Load for a text that need not be saved. The file, whose path starts at the workspace, is not read.
func (w *Workspace) LoadText(file string, text []byte, options Options) (*Pipeline, error) {
	w = w.apart()
	read, err := w.config.LoadText(w.config.Path(file), file, text, options.Params)
	if err != nil {
		return nil, invalid(err)
	}
	p := &Pipeline{workspace: w, file: file, graph: pipeline.NewGraph(read, w.registry), options: options.complete()}
	if err := checkParams(options, p); err != nil {
		return nil, invalid(err)
	}
	return p, nil
}

// Schemas is Check that also gives, even beside an error, the Schema of each node whose columns no error hides.
func (p *Pipeline) Schemas(ctx context.Context, others ...*Pipeline) (map[string]vec.Schema, error) {
	s := p.begin(ctx)
	defer s.end()
	schemas := map[string]vec.Schema{}
	s.run.Columns = func(node string, schema vec.Schema) { schemas[node] = s.withoutSecretNames(schema) }
	return schemas, s.check(others)
}
