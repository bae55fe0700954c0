package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTablesAreListedAndRead(t *testing.T) {
	f := newFixture(t)
	f.call(f.admin, "GET", "/tables", nil).want(200).holds(`{"tables":[]}`)
	f.run(ordersFile)
	f.run(peopleFile)
	f.write("data/orders.csv", "id,customer,amount\n9007199254740993,\"\",999\n")
	f.run(ordersFile)

	f.call(f.admin, "GET", "/tables", nil).want(200).holds("hr.people", "sales.orders")
	f.call(f.admin, "GET", "/tables?domain=hr", nil).want(200).holds("hr.people").lacks("sales")
	f.call(f.admin, "GET", "/tables?tag=finance", nil).want(200).holds("sales.orders").lacks("people")
	f.call(f.admin, "GET", "/tables/Sales.Orders", nil).want(200).
		holds(`"name":"sales.orders"`, `"domain":"sales"`, `"version":1`, `"columns":[{"name":"id","type":"bigint"}`)
	f.call(f.admin, "GET", "/tables/sales.orders/rows?limit=1", nil).want(200).holds(`"rows":[["9007199254740993","","999"]],"more":false`)
	f.call(f.admin, "GET", "/tables/sales.orders/rows?version=0", nil).want(200).holds(`[["2","bob","150"],["3",null,"250"]],"more":false`)
	f.call(f.admin, "GET", "/tables/sales.orders/rows?version=0&limit=1", nil).want(200).holds(`[["2","bob","150"]],"more":true`)
	f.call(f.admin, "GET", "/tables/sales.orders/versions", nil).want(200).holds(`"versions":[{"version":1,`, `{"version":0,`, `"inserted":"2"`)
	f.call(f.admin, "GET", "/tables/sales.orders/rows?version=2", nil).want(404)
	for _, query := range []string{"limit=1001", "limit=-1", "limit=many", "version=-1"} {
		f.call(f.admin, "GET", "/tables/sales.orders/rows?"+query, nil).want(400)
	}
}

func TestAHiddenTableLooksLikeAMissingOne(t *testing.T) {
	f := newFixture(t)
	outsider := f.token(admin, "hr")
	missing := f.call(outsider, "GET", "/tables/sales.orders", nil).want(404)
	f.run(ordersFile)
	f.call(outsider, "GET", "/tables/sales.orders", nil).want(404).holds(missing.body)
	f.call(outsider, "GET", "/tables/sales.order", nil).want(404).lacks("orders")
	for _, name := range []string{"..%2Fdata", "sales.orders%2F..%2Forders", "sales", "sales.orders%00"} {
		f.call(f.admin, "GET", "/tables/"+name+"/rows", nil).want(404)
	}
}

func TestATableWithoutAnOwnerNeedsAllDomains(t *testing.T) {
	f := newFixture(t)
	f.write("warehouse/sales/foreign/_delta_log/00000000000000000000.json", `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"1","format":{"provider":"parquet","options":{}},"partitionColumns":[],"configuration":{},`+
		`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}"}}
`)
	f.call(f.token(viewer), "GET", "/tables/sales.foreign/rows", nil).want(200).holds(`"rows":[]`)
	f.call(f.token(viewer), "GET", "/tables/sales.foreign/stats", nil).want(200).holds(`"rows":0`)
	some := f.token(admin, "sales", "default")
	f.call(some, "GET", "/tables/sales.foreign/rows", nil).want(404)
	f.call(some, "GET", "/tables", nil).want(200).lacks("foreign")
}

func TestADamagedTableSaysSo(t *testing.T) {
	f := newFixture(t)
	f.run(ordersFile)
	f.check(os.RemoveAll(filepath.Join(f.root, "warehouse")))
	f.call(f.admin, "GET", "/tables/sales.orders", nil).want(200).holds(`"columns":[]`).lacks(`"problem":""`)
	f.call(f.admin, "GET", "/tables/sales.orders/rows", nil).want(422)
}

func TestTableStatisticsAreKeptOrSampled(t *testing.T) {
	f := newFixture(t)
	f.write(ordersFile, ordersText+"metadata_retention = 7\n")
	f.run(ordersFile)
	f.call(f.admin, "GET", "/tables/sales.orders/stats", nil).want(200).
		holds(`"sampled":false`, `"name":"customer","type":"string","rows":2,"nulls":1,"min":"bob","max":"bob","top":[{"value":"bob","count":1}]`)
	f.write("data/people.csv", "id,name\n"+strings.Repeat("1,ann\n2,\n", sampledRows))
	f.run(peopleFile)
	f.call(f.admin, "GET", "/tables/hr.people/stats", nil).want(200).
		holds(`"sampled":true`, fmt.Sprintf(`"name":"name","type":"string","rows":%d,"nulls":%d,"min":"ann"`, sampledRows, sampledRows/2))
}

func TestRowsPastTheSizeLimitAreLeftOutWhole(t *testing.T) {
	rows, large := newRows(10), strings.Repeat("a", mostRowBytes/2)
	for _, cell := range []*string{&large, &large, &large, nil} {
		rows.add([]*string{cell})
	}
	if len(rows.Rows) != 2 || !rows.More {
		t.Errorf("got %d rows, and more is %v", len(rows.Rows), rows.More)
	}
}
