package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var fuzzedNodes = []string{
	"type='filter'\nwhere='k > ${p}'\nselect=['k','s']\nrename={k='j'}\nsort=['j desc']\nlimit=3",
	"type='derive'\ncolumns=['k + 1 AS k','rank() OVER (ORDER BY s) AS r']\nexclude=['s']\nrepartition=['k']",
	"type='aggregate'\ngroup_by=['s']\naggregates=['sum(k) AS n']",
	"type='join'\njoins=[{with='a',as='c',kind='left',on='a.k = c.k',broadcast=true}]",
	"type='distinct'\ncolumns=['s']",
	"type='split'\nexpr='array(k)'\nmode='array_position'\nas=['i','v']",
	"type='cleanse'\ncolumn='k'\nlookup={path='x'}\nas='v'\nall_matches=true",
	"type='lookup'\nlookup='a'\nrules=[{column='k',start='k',end='k'}]\nvalue='s'\nas='v'\ndefault='s'",
	"type='fuzzy_match'\nlookup={}\nmatches=[{function='levenshtein',column='s',lookup_column='s',threshold=1}]",
	"type='not_in'\ninner='a'\ncolumn='k'\ninner_column='k'",
	"type='pivot'\ncolumn='k'\nvalues=[1,2]\ngroup_by=['s']\naggregates=['count(*) AS n']",
	"type='unpivot'\ncolumns=['k']\nkey='c'\nvalue='v'\n[nodes.u]\ntype='union'\ninputs=['a','b']\nmapping={b={k='v'}}",
	"type='expect'\nrules={r='k > 0'}\nunique=['k']\non_fail='drop'",
	"type='target'\npath='out.csv'\ncsv={delimiter=';'}",
}

// FuzzCheck loads, checks and plans a pipeline. Its sources are in memory, so a made-up path opens nothing.
func FuzzCheck(f *testing.F) {
	for _, node := range fuzzedNodes {
		f.Add("[params]\np=1\n[config]\nansi=false\n[nodes.a]\ntype='source'\n[nodes.b]\ninput='a'\n" + node)
	}
	r, file := builtin.Registry(), filepath.Join(f.TempDir(), "p.toml")
	r.Nodes = append(r.Nodes, plan.Node{Type: "source", Options: []plan.Option{{Name: "path"}}, Build: func(plan.Builder) (*plan.Op, error) {
		return plan.NewScan("a", format.InMemory(vec.Schema{{Name: "k", Type: vec.Int64.Type()}, {Name: "s", Type: vec.String.Type()}})), nil
	}})
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "${file") || strings.Contains(text, "://") || strings.Contains(text, `\u`) || strings.Contains(text, `\x`) {
			return // it could name any file or server
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := host.LoadAll([]string{file}, r, host.Options{Memory: 1 << 26})
		if err == nil {
			err = loaded[0].Check(t.Context())
		}
		if err == nil {
			_, err = loaded[0].Explain(t.Context(), host.PlanText)
		}
		if failure, ok := errors.AsType[*host.Error](err); ok {
			for _, d := range failure.Diagnostics {
				if shown := d.Render(false); strings.Contains(shown, "internal error") && !strings.Contains(text, "internal error") {
					t.Fatal(shown)
				}
			}
		} else if err != nil {
			t.Fatalf("%v is not an Error", err)
		}
	})
}
