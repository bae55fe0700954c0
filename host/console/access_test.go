package console

import (
	"cmp"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/weft/weft/host/internal/access"
)

func TestEveryRouteIsGuarded(t *testing.T) {
	f := newFixture(t)
	examples := accessExamples(f)
	for _, route := range routes() {
		t.Run(route.pattern, func(t *testing.T) {
			example, ok := examples[route.pattern]
			if !ok {
				t.Fatal("accessExamples has no example of this route")
			}
			own := *f
			own.t = t
			w := routeWalk{&own, route, example}
			w.checkExampleReachesRoute()
			w.checkStrangers()
			w.checkWeakRoles()
			w.checkOtherDomain()
			// Last, so that the refusals above are known to be the guards' doing, and to have changed nothing.
			w.checkLeastRole()
		})
	}
}

type routeWalk struct {
	*fixture
	route   route
	example routeExample
}

func (w routeWalk) requestBy(token string) *http.Request {
	method, _, _ := strings.Cut(w.route.pattern, " ")
	return w.newRequest(token, method, w.example.path, w.example.body)
}

func (w routeWalk) checkExampleReachesRoute() {
	if _, pattern := w.server.mux.Handler(w.requestBy("")); strings.Replace(pattern, apiPrefix, "", 1) != w.route.pattern {
		w.t.Fatalf("the example goes to %q", pattern)
	}
}

func (w routeWalk) checkStrangers() {
	w.send(w.requestBy("")).want(401)
	w.send(w.requestBy(w.admin + "A")).want(401)
	rebound := w.requestBy(w.admin)
	rebound.Host = "other.example"
	w.send(rebound).want(403)
	crossSite := w.requestBy(w.admin)
	crossSite.Header.Set("Origin", "http://other.example")
	w.send(crossSite).want(403)
	if w.example.body != nil {
		form := w.requestBy(w.admin)
		form.Header.Set("Content-Type", "text/plain")
		w.send(form).want(415)
	}
}

func (w routeWalk) checkWeakRoles() {
	for _, role := range []access.Role{viewer, editor} {
		if role.Includes(w.route.role) {
			continue
		}
		w.send(w.requestBy(w.token(role))).want(403)
		w.send(w.requestBy(w.token(role, "sales"))).want(403)
		if w.example.reach == refusesOutsiders {
			// The route itself must check this one, which has the role somewhere and sees the domain.
			mixed, secret := access.NewToken(w.route.pattern+string(role), access.Grants{{Domain: "sales", Role: role}, {Domain: "hr", Role: admin}})
			_, err := w.server.keys.current().AddToken(w.t.Context(), mixed)
			w.check(err)
			w.send(w.requestBy(secret)).want(403)
		}
	}
	if w.route.everywhere {
		w.send(w.requestBy(w.token(w.route.role, "sales", "hr", "default"))).want(403)
	}
}

func (w routeWalk) checkOtherDomain() {
	got := w.send(w.requestBy(w.token(w.route.role, "hr")))
	switch w.example.reach {
	case refusesOutsiders:
		if got.status != 403 && got.status != 404 {
			w.t.Errorf("a token of hr got status %d: %s", got.status, got.body)
		}
	case answersLess:
		if strings.Contains(got.want(200).body, "sales") {
			w.t.Errorf("a token of hr was told of sales: %s", got.body)
		}
	case answersAlike:
		if all := w.send(w.requestBy(w.admin)); got.want(200).body != all.body {
			w.t.Errorf("the answer depends on the domain: %s", got.body)
		}
	}
}

func (w routeWalk) checkLeastRole() {
	domain := "sales"
	if w.route.everywhere {
		domain = allDomains
	}
	got := w.send(w.requestBy(w.token(w.route.role, domain))).want(cmp.Or(w.example.status, w.route.status, 200))
	if w.example.reach == answersLess && !strings.Contains(got.body, "sales") {
		w.t.Errorf("the answer has nothing of sales to hide: %s", got.body)
	}
	if got.header.Get("Cache-Control") != "no-store" || got.header.Get("Content-Type") != "application/json" {
		w.t.Errorf("got the headers %v", got.header)
	}
}

func TestEveryRouteIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| (?:`([A-Z]+)`, )?`([A-Z]+) (/\\S*)` \\| ([^|]+) \\|").FindAllStringSubmatch(string(page), -1) {
		documented[row[2]+" "+row[3]] = row[4]
		documented[cmp.Or(row[1], row[2])+" "+row[3]] = row[4]
	}
	for _, route := range routes() {
		role := string(route.role)
		if route.everywhere {
			role += " of all"
		}
		if documented[route.pattern] != role {
			t.Errorf("%s needs the role %q, but docs/api.md has %q", route.pattern, role, documented[route.pattern])
		}
		delete(documented, route.pattern)
	}
	for pattern := range documented {
		t.Errorf("docs/api.md lists %s, which is no route", pattern)
	}
}
