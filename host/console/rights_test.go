package console

import (
	"strings"
	"testing"
)

// wantDenied tries a draft in every way.
func (f *fixture) wantDenied(token, text, why string) {
	f.t.Helper()
	before := f.read(ordersFile)
	f.save(token, ordersFile, text).want(403).saying(why)
	f.previewDraft(token, ordersFile, text).want(403).saying(why)
	outline := f.checkDraft(token, ordersFile, text)
	if len(outline.Diagnostics) == 0 || !strings.Contains(outline.Diagnostics[0].Message, why) || outline.Nodes[0].Schema != nil || f.read(ordersFile) != before {
		f.t.Errorf("%s: got %+v", text, outline)
	}
}

func TestTheRoleIsNeededInBothDomains(t *testing.T) {
	f := newFixture(t)
	sales, nodes := f.token(editor, "sales", "default"), ordersText[strings.Index(ordersText, "[nodes"):]
	for _, top := range []string{"domain = 'hr'\n", "domain = '${d}'\n[params]\nd = 'h${r}'\nr = 'r'\n", "domain = '${missing}'\n", "domain = 1\n", "domain = '*'\n"} {
		f.wantDenied(sales, top+nodes, "needs the role editor")
	}
	f.write(peopleFile, "domain = '${d}'\nparams.d = 'hr'\n"+nodes)
	f.save(sales, peopleFile, ordersText).want(404)
	f.save(f.token(editor, "sales", "hr"), peopleFile, ordersText).want(200)
}

func TestOnlyAnAdminOfAllBringsInSecrets(t *testing.T) {
	f := newFixture(t)
	t.Setenv("WEFT_TEST_SALT", "pepper-and-salt")
	f.write("secrets/key.csv", "key\nsesame\n")
	salted := func(reference string) string {
		return sourceDraft("path = 'data/orders.csv'") + "[nodes.d]\ntype = 'derive'\ninput = 'rows'\ncolumns = [\"'<" + reference + ">' as s\"]\n"
	}
	for _, token := range []string{f.token(editor), f.token(admin, "sales")} {
		for _, reference := range []string{"${env:WEFT_TEST_SALT}", `\u0024{env:WEFT_TEST_SALT}`, "${file:secrets/key.csv}"} {
			f.wantDenied(token, salted(reference), "add the secret")
		}
		for _, setting := range []string{"spark.jars = 'a.jar'", "'spark.jars' = 'a.jar'", "s3_endpoint = 'a'", "cloud_credentials = 'ambient'", "iceberg_catalog = 'a'"} {
			f.wantDenied(token, ordersText+"[config]\n"+setting, "set or change")
		}
	}
	token := f.token(editor, "sales")
	f.previewDraft(token, ordersFile, salted("$${env:WEFT_TEST_SALT}")).want(200).saying("${env:WEFT_TEST_SALT}")

	kept := salted("${env:WEFT_TEST_SALT}") + "[config]\ns3_region = '${r}'\ns3_session_token = '${file:secrets/key.csv}'\n[params]\nr = 'north'\n"
	f.save(f.admin, ordersFile, kept).want(200)
	f.save(token, ordersFile, kept+"# More.\n").want(200)
	f.wantDenied(token, strings.Replace(kept, "north", "south", 1), "set or change")
	f.wantDenied(token, sourceDraft("path = 'secrets/*.csv'"), "the file of a secret")
	for _, answer := range []reply{f.previewDraft(token, ordersFile, kept), f.call(token, "GET", "/pipeline/preview?file="+ordersFile, nil)} {
		if strings.Contains(answer.want(200).saying(`\u003c***\u003e`, "shown as ***").body, "pepper") {
			t.Errorf("got %s", answer.body)
		}
	}
}

func TestAnotherDomainsTablesNeedARoleThere(t *testing.T) {
	f := newFixture(t)
	token := f.token(editor, "sales")
	f.wantDenied(token, sourceDraft("table = 'hr.people'"), "role viewer") // it is yet to be built
	f.run(peopleFile)
	f.link("../warehouse/hr", "data/link")
	for _, keys := range []string{
		"table = 'HR.People'", "table = '${t}'\n[params]\nt = 'hr.people'", "path = 'warehouse/hr/people'", "path = 'data/../warehouse'",
		"path = 'w*/*/*/*.parquet'", "path = '**/*.parquet'", "path = '{data,warehouse/hr}/people'", "path = 'data/link/people'",
		"path = 'data/orders.csv'\n[nodes.c]\ntype = 'cleanse'\ninput = 'rows'\ncolumn = 'id'\nlookup.table = 'hr.people'",
	} {
		f.wantDenied(token, sourceDraft(keys), "role viewer")
	}
	for _, keys := range []string{`table = "hr.people"`, `path = "warehouse/hr/people/_delta_log/1.json"`, `reference = "hr.people"`} {
		f.wantDenied(token, strings.Replace(ordersText, `table = "sales.orders"`, keys, 1), "of a table that it reaches")
	}
	f.previewDraft(token, ordersFile, sourceDraft("path = 'data/ord*.csv'")).want(200)

	// What the text does not show is refused when it is opened.
	f.previewDraft(token, ordersFile, sourceDraft("path = 'data/l*/people/*.parquet'")).want(422).saying("another domain")

	reading := sourceDraft("table = 'hr.people'")
	f.save(f.token(editor, "sales", "hr"), ordersFile, reading).want(200)
	f.previewDraft(token, ordersFile, reading+"limit = 1").want(200).saying("ann")
	f.wantDenied(token, reading+"[nodes.out]\ntype = 'target'\ninput = 'rows'\nreference = 'hr.people'", "role editor")
}
