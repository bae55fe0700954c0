package console

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/host"
)

func (f *fixture) audit(token, query string) []host.AuditEntry {
	f.t.Helper()
	var answer auditAnswer
	f.call(token, "GET", "/audit?"+query, nil).want(http.StatusOK).into(&answer)
	return answer.Entries
}

func TestAuditShowsATokenItsDomains(t *testing.T) {
	f := newFixture(t)
	f.run(ordersFile)
	f.run(peopleFile)
	_, err := f.workspace().CreateToken(t.Context(), host.Token{Name: "ci", Role: "admin", Domains: []string{"hr"}})
	f.check(err)
	sales := f.token(viewer, "sales")
	page := f.audit(sales, "limit=3")
	all := slices.Concat(page, f.audit(sales, "before="+strconv.FormatInt(page[2].ID, 10)))
	if !slices.Equal(all, f.audit(f.admin, "domain=sales")) || slices.ContainsFunc(all, func(e host.AuditEntry) bool { return e.Domain != "sales" }) {
		t.Errorf("got %+v", all)
	}
	for _, hidden := range [][]host.AuditEntry{f.audit(sales, "domain=hr"), f.audit(sales, "name=people"), f.audit(f.token(editor), "kind=token")} {
		if hidden == nil || len(hidden) > 0 {
			t.Errorf("got %+v", hidden)
		}
	}
	if got := f.audit(f.admin, "kind=token&name=ci"); len(got) != 1 || got[0].New != "admin" {
		t.Errorf("got %+v", got)
	}
	f.call(sales, "GET", "/audit?kind=tabel", nil).want(http.StatusBadRequest)

	// A domain learns that a pipeline has left it, and nothing that happens to it there.
	f.write(ordersFile, strings.NewReplacer(`"sales"`, `"hr"`, "> 100", "> 7").Replace(ordersText))
	if got := f.audit(sales, "limit=2"); got[0].Field != "domain" || !got[0].Noticed || got[1] != all[0] {
		t.Errorf("got %+v", got)
	}
}

func TestAuditReadsNoFileOutsideTheWorkspace(t *testing.T) {
	f, outside := newFixture(t), filepath.Join(t.TempDir(), "other.toml")
	f.check(os.WriteFile(outside, []byte("comment = 'private'\n"), 0o600))
	if err := os.Symlink(outside, filepath.Join(f.root, "pipelines", "link.toml")); err != nil {
		t.Skip(err)
	}
	if got := f.audit(f.admin, "name=link"); len(got) > 0 || len(f.audit(f.admin, "name=orders")) == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAuditNamesTheTokenThatMadeAChange(t *testing.T) {
	f := newFixture(t)
	module, err := os.ReadFile("../internal/starter/workspace/extensions/privacy/privacy.wasm")
	f.check(err)
	var saved struct{ Revision string }
	f.call(f.admin, "GET", "/pipeline?file="+ordersFile, nil).want(http.StatusOK).into(&saved)
	body := map[string]string{"text": strings.Replace(ordersText, "> 100", "> 7", 1), "revision": saved.Revision}
	f.call(f.admin, "PUT", "/pipeline?file="+ordersFile, body).want(http.StatusOK).into(&saved)
	f.call(f.admin, "PUT", "/pipeline?file="+ordersFile, body).want(http.StatusConflict)
	f.call(f.admin, "PUT", "/extensions/privacy", module).want(http.StatusOK)
	f.call(f.admin, "PUT", "/extensions/privacy/grants/sales", nil).want(http.StatusOK)
	f.call(f.admin, "DELETE", "/pipeline?file="+ordersFile+"&revision="+saved.Revision, nil).want(http.StatusOK)
	var got []string
	for _, e := range f.audit(f.admin, "domain=sales&actor=console") {
		if !e.Noticed && (e.Action != "delete" || e.Field == "nodes.large.where") {
			got = append(got, strings.Join([]string{e.Action, e.Kind, e.Old, e.New}, "|"))
		}
	}
	if want := []string{"delete|pipeline|amount > 7|", "create|grant||sales", "update|pipeline|amount > 100|amount > 7"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
