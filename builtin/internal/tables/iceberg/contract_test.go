package iceberg_test

import (
	"testing"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/iceberg"
	"github.com/weft/weft/builtin/internal/tables/tabletest"
	"github.com/weft/weft/builtin/internal/tables/uniform"
	"github.com/weft/weft/host/format"
)

func TestContract(t *testing.T) {
	t.Parallel()
	tabletest.Run(t, iceberg.Format(), []format.Format{parquet.Format()}, nil)
}

func TestContractOfUniForm(t *testing.T) {
	t.Parallel()
	tabletest.Run(t, uniform.Format(), []format.Format{parquet.Format()}, func(x *tabletest.Table) {
		open(x.T, iceberg.Format(), x.Place.Location, "s.t", nil).want("1 'b' 'new'")
	})
}
