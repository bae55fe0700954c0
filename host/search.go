package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/lineage"
	"github.com/weft/weft/host/internal/search"
	"github.com/weft/weft/host/plan"
)

// SearchQuery asks for what has every word of a text, in any letter case.
type SearchQuery struct {
	Text string
	// Domain and Tag, if set, keep only what belongs to a pipeline that has them.
	Domain, Tag string
	// Visible is as in a LineageQuery.
	Visible func(domain string) bool
}

// SearchResult is a table, column, pipeline, node or extension.
type SearchResult struct {
	Kind string `json:"kind"`
	// Name is TABLE.COLUMN for a column.
	Name string `json:"name"`
	// Detail is the text that matched, if that is not the name, and otherwise a few words about it.
	Detail string `json:"detail"`
	Domain string `json:"domain"`
	// Table is set for a table and its columns. Dataset, an ID for Lineage, is set for the columns of files and databases too.
	Table   string `json:"table"`
	Dataset string `json:"dataset"`
	// File is the path of the pipeline, from the workspace.
	File string `json:"file"`
}

// finder gathers the results of one search.
type finder struct {
	*survey
	SearchQuery
	ranking *search.Ranking[SearchResult]
}

// Search returns the best matches first. Its warnings say whose columns could not be worked out.
func (w *Workspace) Search(ctx context.Context, q SearchQuery) (results []SearchResult, warnings []string, err error) {
	const longest = 1000
	if strings.TrimSpace(q.Text) == "" {
		return nil, nil, invalid(errors.New("there is no text to search for"))
	} else if len(q.Text) > longest {
		return nil, nil, invalid(fmt.Errorf("the text to search for is longer than %d bytes", longest))
	}
	err = w.withSurvey(ctx, q.Visible, func(s *survey) error {
		f := &finder{s, q, search.New[SearchResult](q.Text)}
		f.datasets()
		f.pipelines()
		f.plugins()
		results, warnings = f.ranking.Best(func(r *SearchResult, matched string) { r.Detail = matched }), s.warnings
		return nil
	})
	return results, warnings, err
}

func (f *finder) wants(domain string, tags []string) bool {
	hasTag := func(tag string) bool { return strings.EqualFold(tag, f.Tag) }
	return f.visible(domain) && (f.Domain == "" || f.Domain == domain) && (f.Tag == "" || slices.ContainsFunc(tags, hasTag))
}

// about returns what a pipeline file says of itself, and the comments of the nodes that write a table.
func (f *finder) about(file, table string) (info Info, comments []string) {
	at := slices.IndexFunc(f.members, func(m *surveyed) bool { return m.name == file && m.record != nil })
	if at < 0 {
		return info, nil
	}
	m := f.members[at]
	if m.Pipeline == nil {
		return Info{Name: m.record.Pipeline, Domain: m.record.Domain}, nil
	}
	for _, node := range m.graph.File.Nodes {
		if comment := node.Table.Get("comment"); comment.IsSet() && strings.EqualFold(node.Table.Get("table").String(), table) {
			comments = append(comments, m.workspace.config.Secrets.Text(comment.String()))
		}
	}
	return m.Info(), comments
}

func (f *finder) datasets() {
	for _, d := range f.graph.Datasets() {
		info, comments := f.about(d.File, d.Name)
		result := SearchResult{Domain: cmp.Or(d.Domain, info.Domain, config.DefaultDomain), Dataset: d.ID, File: d.File}
		if !f.wants(result.Domain, info.Tags) {
			continue
		}
		if d.Kind == lineage.Table {
			result.Kind, result.Name, result.Table, result.Detail = "table", d.Name, d.Name, strings.Join(comments, "; ")
			f.ranking.Offer(result, search.Item{Name: d.Name, Tags: info.Tags, Comments: comments})
		}
		for i, column := range d.Columns {
			result.Kind, result.Name, result.Detail = "column", d.Name+"."+column, d.Types[i]
			f.ranking.Offer(result, search.Item{Name: column, Within: d.Name})
		}
	}
}

func (f *finder) pipelines() {
	for _, m := range f.members {
		if m.Pipeline == nil {
			continue
		}
		info, hide := m.Info(), m.workspace.config.Secrets.Text
		if !f.wants(info.Domain, info.Tags) {
			continue
		}
		f.ranking.Offer(SearchResult{Kind: "pipeline", Name: info.Name, Detail: info.Comment, Domain: info.Domain, File: m.name},
			search.Item{Name: info.Name, Tags: info.Tags, Comments: []string{info.Comment}, Texts: []string{m.name}})
		for _, node := range m.graph.File.Nodes {
			item := search.Item{Name: node.Table.Key, Within: info.Name, Type: m.graph.TypeOf(node.Table.Key)}
			for _, option := range node.Table.Items() {
				switch option.Key {
				case "type", "input", "inputs":
				case "comment":
					item.Comments = []string{hide(option.String())}
				default:
					item.Texts = append(item.Texts, textsOf(option.Key, option, hide)...)
				}
			}
			f.ranking.Offer(SearchResult{Kind: "node", Name: item.Name, Detail: item.Type, Domain: info.Domain, File: m.name}, item)
		}
	}
}

// textsOf returns the strings within a value. Those under keys that the user chose, as in rename, are "key = text".
func textsOf(option string, v plan.Value, hide func(string) string) (texts []string) {
	for _, item := range v.Items() {
		texts = append(texts, textsOf(option, item, hide)...)
	}
	if text := v.Text().Value; text != "" && v.Key != "" && v.Key != option {
		texts = append(texts, hide(v.Key+" = "+text))
	} else if text != "" {
		texts = append(texts, hide(text))
	}
	return texts
}

// plugins offers every extension to those who see a domain that it is granted to, or all domains.
func (f *finder) plugins() {
	extensions, err := f.Extensions()
	if err != nil {
		f.warn("", "the extensions cannot be listed: %s", firstProblem(err))
	}
	for _, e := range extensions {
		granted := slices.ContainsFunc(e.Domains, func(domain string) bool { return f.wants(domain, nil) })
		if !granted && (f.Domain+f.Tag != "" || !f.visible("")) {
			continue
		}
		item := search.Item{Name: e.Name, Type: e.Runtime}
		for alias, class := range e.Aliases {
			item.Texts = append(item.Texts, alias+" = "+class)
		}
		slices.Sort(item.Texts)
		f.ranking.Offer(SearchResult{Kind: "extension", Name: e.Name, Detail: e.Runtime}, item)
	}
}
