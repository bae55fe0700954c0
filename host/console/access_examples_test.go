package console

import (
	"net/url"
	"os"
	"strings"
)

// reach is what a route gives a token of another domain.
type reach int

const (
	// refusesOutsiders means 403 or 404.
	refusesOutsiders reach = iota
	// answersLess means an answer without the example's domain.
	answersLess
	// answersAlike means the same answer, since no domain is concerned.
	answersAlike
)

// routeExample is a request that concerns the domain sales.
type routeExample struct {
	path  string
	body  any
	reach reach
	// status is what the least role gets, if that is not the route's success.
	status int
}

// keptModule returns a small plugin.
func (f *fixture) keptModule() []byte {
	f.t.Helper()
	f.t.Setenv("WEFT_CACHE_DIR", f.t.TempDir())
	module, err := os.ReadFile("../../cmd/weft/testdata/plugins/abi1/kept.wasm")
	f.check(err)
	return module
}

// accessExamples readies the workspace, and returns an example for each route's pattern. None depends on another.
func accessExamples(f *fixture) map[string]routeExample {
	type body = map[string]any
	const checked, spare, another = "pipelines/checked.toml", "pipelines/spare.toml", "pipelines/another.toml"
	copyOfOrders := func(table string) string { return strings.Replace(ordersText, "sales.orders", table, 1) }
	f.write(checked, strings.Replace(copyOfOrders("sales.checked"), "type = \"filter\"\ninput = \"orders\"\nwhere = \"amount > 100\"",
		"type = \"expect\"\ninput = \"orders\"\nrules = { large = \"amount > 100\" }\non_fail = \"quarantine\"", 1))
	f.write(spare, copyOfOrders("sales.spare"))
	f.write(another, copyOfOrders("sales.another"))
	f.run(ordersFile)
	run := "/runs/" + f.run(checked).RunID
	module := f.keptModule()
	for _, name := range []string{"kept", "spare"} {
		f.call(f.admin, "PUT", "/extensions/"+name, module).want(200)
		f.call(f.admin, "PUT", "/extensions/"+name+"/grants/sales", nil).want(200)
	}
	f.call(f.admin, "PUT", "/extensions/granted", module).want(200)
	f.call(f.admin, "PUT", "/extensions/granted/grants/sales", nil).want(200)
	revision := func(file string) string {
		var saved struct{ Revision string }
		if answer := f.call(f.admin, "GET", "/pipeline?file="+file, nil); answer.status == 200 {
			answer.into(&saved)
		}
		return saved.Revision
	}
	return map[string]routeExample{
		"GET /session":   {path: "/session", reach: answersLess},
		"GET /nodes":     {path: "/nodes", reach: answersAlike},
		"GET /functions": {path: "/functions", reach: answersAlike},

		"GET /pipelines":        {path: "/pipelines", reach: answersLess},
		"GET /pipeline":         {path: "/pipeline?file=" + ordersFile},
		"GET /pipeline/preview": {path: "/pipeline/preview?node=large&file=" + ordersFile},
		"PUT /pipeline":         {path: "/pipeline?file=" + ordersFile, body: body{"text": ordersText + "# More.\n", "revision": revision(ordersFile)}},
		"DELETE /pipeline":      {path: "/pipeline?file=" + spare + "&revision=" + url.QueryEscape(revision(spare))},
		"POST /draft/check":     {path: "/draft/check", body: body{"file": ordersFile, "text": ordersText}},
		"POST /draft/preview":   {path: "/draft/preview", body: body{"file": ordersFile, "text": ordersText, "node": "large"}},
		"POST /draft/edit": {
			path: "/draft/edit", reach: answersAlike,
			body: body{"text": ordersText, "edits": []body{{"op": "remove", "path": []string{"tags"}}}},
		},

		"POST /runs":                {path: "/runs", body: body{"file": another}},
		"GET /runs":                 {path: "/runs", reach: answersLess},
		"GET /runs/{id}":            {path: run},
		"GET /runs/{id}/log":        {path: run + "/log"},
		"GET /runs/{id}/quarantine": {path: run + "/quarantine?node=large"},
		"POST /runs/{id}/cancel":    {path: run + "/cancel", status: 409},

		"GET /tables":                 {path: "/tables", reach: answersLess},
		"GET /tables/{name}":          {path: "/tables/sales.orders"},
		"GET /tables/{name}/rows":     {path: "/tables/sales.orders/rows"},
		"GET /tables/{name}/versions": {path: "/tables/sales.orders/versions"},
		"GET /tables/{name}/stats":    {path: "/tables/sales.orders/stats"},

		"GET /lineage": {path: "/lineage?table=sales.orders"},
		"GET /search":  {path: "/search?q=orders", reach: answersLess},
		"GET /audit":   {path: "/audit", reach: answersLess},

		"GET /extensions":                           {path: "/extensions", reach: answersLess},
		"GET /extensions/{name}":                    {path: "/extensions/kept"},
		"PUT /extensions/{name}":                    {path: "/extensions/fresh", body: module},
		"DELETE /extensions/{name}":                 {path: "/extensions/spare"},
		"PUT /extensions/{name}/grants/{domain}":    {path: "/extensions/kept/grants/sales"},
		"DELETE /extensions/{name}/grants/{domain}": {path: "/extensions/granted/grants/sales"},
	}
}
