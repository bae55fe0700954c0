// Package openlineage describes runs as the events of OpenLineage 2-0-2, and sends them.
package openlineage

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/host/internal/lineage"
)

const (
	producer = "https://github.com/weft/weft"
	spec     = "https://openlineage.io/spec/"
)

// The types of event.
const (
	Start    = "START"
	Complete = "COMPLETE"
	Fail     = "FAIL"
	Abort    = "ABORT"
)

// Run is what an event tells. It holds no secret.
type Run struct {
	ID, Namespace string
	Lineage       *lineage.Record
	// Error says why it failed.
	Error string
	// Written returns what the run has committed to an output, or nil.
	Written func(lineage.Output) *Written
}

// Written counts the rows that went to an output. Version is nil if it has no versions.
type Written struct {
	Rows    int64
	Version *int64
}

// Event is a RunEvent.
type Event struct {
	Type      string    `json:"eventType"`
	Time      time.Time `json:"eventTime"`
	Producer  string    `json:"producer"`
	SchemaURL string    `json:"schemaURL"`
	Run       object    `json:"run"`
	Job       described `json:"job"`

	Inputs  []described `json:"inputs"`
	Outputs []described `json:"outputs"`
}

type object = map[string]any

// described is a job or a dataset.
type described struct {
	Name
	Facets       object `json:"facets,omitempty"`
	OutputFacets object `json:"outputFacets,omitempty"`
}

func facet(version, kind string, members object) object {
	members["_producer"], members["_schemaURL"] = producer, spec+"facets/"+version+"/"+kind+".json#/$defs/"+kind
	return members
}

// Event describes a run as it stands at some time.
func (n Namer) Event(kind string, at time.Time, run Run) Event {
	r, facets := run.Lineage, object{}
	if run.Error != "" {
		facets["errorMessage"] = facet("1-0-1", "ErrorMessageRunFacet", object{"message": run.Error, "programmingLanguage": "Go"})
	}
	e := Event{
		Type: kind, Time: at.UTC(), Producer: producer, SchemaURL: spec + "2-0-2/OpenLineage.json#/$defs/RunEvent",
		Run: object{"runId": run.ID, "facets": facets}, Inputs: []described{}, Outputs: []described{},
		Job: described{Name: Name{run.Namespace, r.Domain + "." + r.Pipeline}, Facets: object{
			"jobType": facet("2-0-4", "JobTypeJobFacet", object{"processingType": "BATCH", "integration": "WEFT", "jobType": "JOB"}),
		}},
	}
	names := make([]Name, len(r.Inputs))
	for i, in := range r.Inputs {
		d := n.dataset(in, e.Job.Name, in.Version)
		if names[i] = d.Name; !slices.Contains(names[:i], d.Name) {
			e.Inputs = append(e.Inputs, d)
		}
	}
	for _, out := range r.Outputs {
		d := n.dataset(out.Place, e.Job.Name, nil)
		if written := run.Written(out); written != nil {
			d = n.dataset(out.Place, e.Job.Name, written.Version)
			d.OutputFacets = object{"outputStatistics": facet("1-0-2", "OutputStatisticsOutputDatasetFacet", object{"rowCount": written.Rows})}
		}
		if out.Columns != nil {
			fields := object{}
			for i, column := range out.Columns {
				fields[column.Name] = object{"inputFields": inputFields(out.Values[i], names)}
			}
			d.Facets["columnLineage"] = facet("1-2-0", "ColumnLineageDatasetFacet", object{"fields": fields, "dataset": inputFields(out.Rows, names)})
		}
		e.Outputs = append(e.Outputs, d)
	}
	return e
}

func (n Namer) dataset(p lineage.Place, job Name, version *int64) described {
	d := described{Name: n.name(p, job), Facets: object{}}
	if p.Columns != nil {
		d.Facets["schema"] = facet("1-2-0", "SchemaDatasetFacet", object{"fields": p.Columns})
	}
	if version != nil {
		d.Facets["version"] = facet("1-0-1", "DatasetVersionDatasetFacet", object{"datasetVersion": strconv.FormatInt(*version, 10)})
	}
	if p.Kind == lineage.Table {
		alias := object{"namespace": job.Namespace, "name": p.Name, "type": "TABLE"}
		d.Facets["symlinks"] = facet("1-0-1", "SymlinksDatasetFacet", object{"identifiers": []object{alias}})
	}
	return d
}

type inputField struct {
	Name
	Field           string   `json:"field"`
	Transformations []object `json:"transformations"`
}

// inputFields gives each input column once, with a transformation for each of its roles.
func inputFields(links []lineage.Link, names []Name) []inputField {
	fields := []inputField{}
	for _, link := range links {
		if link.Column == "" {
			continue
		}
		var expressions []string
		for _, step := range link.Steps {
			if step.Expression != "" {
				expressions = append(expressions, step.Expression)
			}
		}
		how := object{"type": "INDIRECT", "subtype": strings.ToUpper(string(link.Role)), "description": strings.Join(expressions, "; ")}
		if link.Role.IsDirect() {
			how["type"] = "DIRECT"
		}
		at := slices.IndexFunc(fields, func(f inputField) bool { return f.Name == names[link.Input] && f.Field == link.Column })
		if at < 0 {
			at, fields = len(fields), append(fields, inputField{Name: names[link.Input], Field: link.Column})
		}
		fields[at].Transformations = append(fields[at].Transformations, how)
	}
	return fields
}
