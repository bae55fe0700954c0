package sqlite

import "testing"

func TestAQueryIsOneStatement(t *testing.T) {
	for query, isOne := range map[string]bool{
		"SELECT ';', \"a;\", [b;], `c;`, 'it''s;' /* ; */ -- ;": true,
		"SELECT a$b FROM t WHERE c ->> '$.d' = 1":               true,
		"SELECT 1); ATTACH 'other.db' AS o; SELECT * FROM (o.t": false,
		"SELECT $a(')); SELECT ('":                              false,
		"SELECT a$b, é1$ FROM t WHERE c = ';' -- it's;":         true,
		"SELECT \ufeff$a(')); SELECT ('":                        false,
		"SELECT ?1$a(')); SELECT ('":                            false,
		"SELECT 1) /*":                                          false,
	} {
		if err := checkOneStatement(query); (err == nil) != isOne {
			t.Errorf("%s: got %v", query, err)
		}
	}
}
