package reference

import (
	"encoding/json"
	"slices"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
)

type object = map[string]any

// Schema returns the JSON Schema of a pipeline file.
func Schema(nodes []plan.Node) (string, error) {
	definitions := sharedDefinitions()
	var types []string
	var cases []object
	for _, node := range nodes {
		definitions[node.Type] = table(slices.Concat(node.Options, pipeline.HostOptions(&node)), object{})
		types = append(types, node.Type)
		cases = append(cases, object{
			"if":   object{"properties": object{"type": object{"const": node.Type}}, "required": []string{"type"}},
			"then": ref(node.Type),
		})
	}
	node := object{"type": "object", "required": []string{"type"}, "properties": object{"type": orParameter(object{"enum": types})}, "allOf": cases}
	return document("A weft pipeline", definitions, table(config.PipelineOptions(), object{
		"nodes": object{"type": "object", "minProperties": 1, "additionalProperties": node}, "config": ref("config"),
	}))
}

// WorkspaceSchema returns the JSON Schema of weft.toml.
func WorkspaceSchema() (string, error) {
	options := config.WorkspaceOptions()
	domains := options[slices.IndexFunc(options, func(o plan.Option) bool { return o.Name == "domains" })]
	described := property(domains)
	described["additionalProperties"] = table(domains.Fields, object{"config": ref("config")})
	return document("A weft workspace", sharedDefinitions(), table(options, object{"config": ref("config"), "domains": described}))
}

func sharedDefinitions() object {
	settings := table(config.SettingOptions(), object{})
	settings["description"] = "Settings. A pipeline's override its domain's, which override the workspace's."
	settings["patternProperties"] = object{`^spark(\.|$)`: object{"description": "A setting of Spark."}}
	return object{"parameter": object{"type": "string", "pattern": `\$\{`}, "config": settings}
}

func document(title string, definitions, root object) (string, error) {
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", title, definitions
	text, err := json.MarshalIndent(root, "", "  ")
	return string(text) + "\n", err
}

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func orParameter(schema object) object { return object{"anyOf": []object{schema, ref("parameter")}} }

// table describes a table of the options. Properties holds those that are already described.
func table(options []plan.Option, properties object) object {
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	var required []string
	for _, option := range options {
		if properties[option.Name] == nil {
			properties[option.Name] = property(option)
		}
		if option.Required {
			required = append(required, option.Name)
			schema["required"] = required
		}
	}
	return schema
}

func property(option plan.Option) object {
	schema := single(option)
	if option.List {
		if schema = (object{"type": "array", "items": schema}); option.Required {
			schema["minItems"] = 1
		}
	}
	if option.Keyed {
		schema = object{"type": "object", "additionalProperties": schema}
	}
	if schema["description"] = option.Summary; option.Default != nil {
		schema["default"] = option.Default
	}
	return schema
}

func single(option plan.Option) object {
	switch option.Kind {
	case plan.Any:
		return object{}
	case plan.Table:
		return table(option.Fields, object{})
	case plan.Flag:
		return orParameter(object{"type": "boolean"})
	case plan.Integer:
		return orParameter(object{"type": "integer"})
	case plan.InputOrSource:
		return object{"anyOf": []object{{"type": "string"}, ref("source")}}
	}
	if len(option.Choices) > 0 {
		return orParameter(object{"enum": option.Choices})
	}
	return object{"type": "string"}
}
