package console

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/access"
)

// The fixture's pipelines: one in the domain sales, which writes sales.orders, and one in hr, which writes hr.people.
const (
	ordersFile = "pipelines/orders.toml"
	peopleFile = "pipelines/people.toml"
	ordersText = `# Orders worth a look.
domain = "sales"
tags = ["finance"]

[nodes.orders]
type = "source"
path = "data/orders.csv"

[nodes.large]
type = "filter"
input = "orders"
where = "amount > 100"

[nodes.out]
type = "target"
input = "large"
table = "sales.orders"
`
	peopleText = `domain = "hr"
tags = ["staff"]

[nodes.people]
type = "source"
path = "data/people.csv"

[nodes.out]
type = "target"
input = "people"
table = "hr.people"
`
)

// fixture is a server on loopback over a small workspace, in which nothing has run yet.
type fixture struct {
	t      *testing.T
	root   string
	server *Server
	// url has no path, and admin is the token of an admin of all domains.
	url, admin string
}

func newFixture(t *testing.T, changes ...func(*Options)) *fixture {
	t.Helper()
	f := &fixture{t: t, root: t.TempDir()}
	f.write("weft.toml", "[domains.sales]\n[domains.hr]\n")
	f.write("data/orders.csv", "id,customer,amount\n1,ann,50\n2,bob,150\n3,,250\n")
	f.write("data/people.csv", "id,name\n1,ann\n2,bob\n")
	f.write(ordersFile, ordersText)
	f.write(peopleFile, peopleText)
	options := Options{Workspace: f.root, Registry: builtin.Registry(), Version: "test"}
	for _, change := range changes {
		change(&options)
	}
	var err error
	f.server, err = New(options)
	f.check(err)
	t.Cleanup(f.server.Close)
	listening := httptest.NewServer(f.server)
	t.Cleanup(listening.Close)
	f.url, f.admin = listening.URL, f.server.AdminToken()
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// write puts a file in the workspace.
func (f *fixture) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.root, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o755))
	f.check(os.WriteFile(path, []byte(text), 0o644))
}

// workspace opens the workspace as a command would.
func (f *fixture) workspace() *host.Workspace {
	f.t.Helper()
	w, err := host.Open(f.root, f.server.options.Registry)
	f.check(err)
	return w
}

// run runs a pipeline as weft run would.
func (f *fixture) run(file string) *host.Report {
	f.t.Helper()
	p, err := f.workspace().Load(filepath.Join(f.root, file), host.Options{})
	f.check(err)
	report, err := p.Run(f.t.Context())
	f.check(err)
	return report
}

// token returns a new token with a role in some domains or, without any, in all.
func (f *fixture) token(role access.Role, domains ...string) string {
	f.t.Helper()
	if len(domains) == 0 {
		domains = []string{allDomains}
	}
	var grants access.Grants
	for _, domain := range domains {
		grants = append(grants, access.Grant{Domain: domain, Role: role})
	}
	// The first token of a role is named after it.
	for name := string(role); ; name += "_" {
		token, secret := access.NewToken(name, grants)
		added, err := f.server.keys.current().AddToken(f.t.Context(), token)
		if f.check(err); added {
			return secret
		}
	}
}

// newRequest takes a path under /api/v1. The body is nil, a module as []byte, or a value to send as JSON.
func (f *fixture) newRequest(token, method, path string, body any) *http.Request {
	f.t.Helper()
	content, isModule := body.([]byte)
	if body != nil && !isModule {
		var err error
		content, err = json.Marshal(body)
		f.check(err)
	}
	r, err := http.NewRequestWithContext(f.t.Context(), method, f.url+apiPrefix+path, bytes.NewReader(content))
	f.check(err)
	if isModule {
		r.Header.Set("Content-Type", "application/wasm")
	} else if body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return r
}

// reply is what the server answered.
type reply struct {
	t      *testing.T
	asked  string
	status int
	header http.Header
	body   string
}

func (f *fixture) send(r *http.Request) reply {
	f.t.Helper()
	response, err := http.DefaultClient.Do(r)
	f.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.check(err)
	return reply{f.t, r.Method + " " + r.URL.RequestURI(), response.StatusCode, response.Header, string(body)}
}

// call is as in f.call(f.admin, "GET", "/tables", nil).want(200).into(&answer).
func (f *fixture) call(token, method, path string, body any) reply {
	f.t.Helper()
	return f.send(f.newRequest(token, method, path, body))
}

func (r reply) want(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: got status %d, want %d: %s", r.asked, r.status, status, r.body)
	}
	return r
}

func (r reply) into(value any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), value); err != nil {
		r.t.Fatalf("%s: %v in %s", r.asked, err, r.body)
	}
}
