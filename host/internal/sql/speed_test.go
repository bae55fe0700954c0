package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/vec"
)

const everyday = `n < 500 ; n BETWEEN 100 AND 300 OR x > 0.5D ; n IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) ; n % 7 ; n div 7 ; n / 7 ; abs(n) ; -n
	n * id ; cast(id AS int) ; price * n * (1 - coalesce(rate, 0)) ; price / (n + 1) ; price * 1.19 + rate ; round(price * 1.19, 2) ; round(x, 2)
	cast(price * rate AS decimal(12,2)) ; cast(x AS int) ; cast(x AS decimal(12,2)) ; sqrt(x) ; greatest(n, 500) ; coalesce(rate, price) ; nullif(n, 3)
	if(n < 500, price, 0) ; CASE WHEN n < 100 THEN 'a' WHEN n < 600 THEN 'b' ELSE 'c' END ; cast(id AS string) ; cast(price AS string)
	lower(email) ; upper(name) ; length(name) ; substring(email, 6, 4) ; substring(name, 3, 9) ; right(email, 4) ; trim(email) ; email = 'x'
	replace(email, '@shop', '@store') ; email || '/' || name ; concat_ws('/', email, name) ; lpad(email, 40, '*') ; instr(email, '@') ; initcap(email)
	split_part(email, '@', 2) ; split(email, '@')[1] ; email LIKE '%77%' ; email LIKE 'B%1_@%' ; email ILIKE '%SHOP1%' ; email IN ('a', 'b')
	email RLIKE '^[A-Z][a-z]+[0-9]*[13579]@' ; email RLIKE r'\d{3}@\w+\.example$' ; name RLIKE '(?i)zola|brandt' ; regexp_replace(email, '[0-9]+', '#')
	regexp_extract(email, '@([a-z]+[0-9]+)[.]') ; regexp_extract(email, '^(.*)@(.*)$', 2) ; regexp_replace(name, r'(\p{L}+) (\p{L}+)', '$2 $1')
	year(day) ; weekofyear(day) ; trunc(day, 'month') ; last_day(day) ; add_months(day, 3) ; date_add(day, n) ; date_format(day, 'dd/MM/yyyy')
	hour(at) ; year(at) ; date_trunc('hour', at) ; date_format(at, 'yyyy-MM-dd HH:mm') ; to_timestamp(stamp, 'yyyy-MM-dd HH:mm:ss') ; at + INTERVAL 1 DAY`

func BenchmarkExpressions(b *testing.B) {
	schema := must(vec.ParseSchema("id bigint, n int, x double, price decimal(12,2), rate decimal(4,2), day date, at timestamp, " +
		"email string, name string, stamp string"))
	random, rows := rand.New(rand.NewPCG(1, 2)), vec.NewBuilder(vec.StructOf(schema...))
	for range vec.DefaultBatchRows {
		rate, at := []any{nil, 5, 10, 15, 20}[random.IntN(5)], time.Unix(1.6e9+random.Int64N(1e8), 0).UTC()
		rows.AppendValue([]any{
			random.IntN(1e9), random.IntN(1000), random.Float64(), random.IntN(1e5), rate, 18000 + random.IntN(2000), at.UnixMicro(),
			fmt.Sprintf("Buyer%d@shop%d.example", random.IntN(1e8), random.IntN(50)),
			[]string{"Émile Zola", "Jürgen Großmann", "Анна Каренина", "Mary Shelley"}[random.IntN(4)], at.Format(time.DateTime),
		})
	}
	all, batch := rows.Finish(), vec.Batch{Rows: vec.DefaultBatchRows}
	for i := range schema {
		batch.Columns = append(batch.Columns, all.Child(i))
	}
	options := sql.Options{Env: newEnv(), Scope: expr.ScopeOf("", schema)}
	for source := range strings.SplitSeq(strings.ReplaceAll(everyday, "\n\t", " ; "), " ; ") {
		b.Run(source, func(b *testing.B) {
			e := must(sql.Bind(diag.NewText("expr", source), options))
			for b.Loop() {
				must(expr.Eval(b.Context(), e, batch))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Rows), "ns/row")
		})
	}
}
