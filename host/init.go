package host

import (
	"github.com/weft/weft/host/internal/reference"
	"github.com/weft/weft/host/internal/starter"
	"github.com/weft/weft/host/registry"
)

// Init writes a small workspace, whose pipelines run as they are, into a folder. It replaces no file.
func Init(dir string) error { return invalid(starter.Write(dir, starter.Schemas{})) }

// InitWithSchemas is Init, and also points editors to JSON Schemas, which it makes for the registry's nodes.
func InitWithSchemas(dir string, r *registry.Registry) (err error) {
	var schemas starter.Schemas
	if schemas.Pipeline, err = PipelineJSONSchema(r); err != nil {
		return err
	}
	if schemas.Workspace, err = WorkspaceJSONSchema(); err != nil {
		return err
	}
	return invalid(starter.Write(dir, schemas))
}

// PipelineJSONSchema returns the JSON Schema of a pipeline file that uses the registry's nodes.
func PipelineJSONSchema(r *registry.Registry) (string, error) {
	schema, err := reference.Schema(r.Nodes)
	return schema, invalid(err)
}

// WorkspaceJSONSchema returns the JSON Schema of weft.toml.
func WorkspaceJSONSchema() (string, error) {
	schema, err := reference.WorkspaceSchema()
	return schema, invalid(err)
}
