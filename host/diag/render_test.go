package diag_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/diag"
)

func TestAShownLineHasNoPassword(t *testing.T) {
	for line, want := range map[string]string{
		`url = "postgres://etl:p@s/s@db:5432/erp`:         `url = "postgres://etl:*****@db:5432/erp`,
		`url = "mysql://db/erp?sslpassword=abc&x=1"`:      `url = "mysql://db/erp?sslpassword=***&x=1"`,
		`url = "postgres://${env:USER}:abc@db"`:           `url = "postgres://${env:USER}:***@db"`,
		`url = "postgres://${env:USER}:${env:PW}@db/erp"`: `url = "postgres://${env:USER}:${env:PW}@db/erp"`,
	} {
		if got := diag.Errorf(diag.NewText("weft.toml", line).SpanOf(0, 3), "wrong").Render(false); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
