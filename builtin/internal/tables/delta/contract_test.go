package delta

import (
	"testing"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/tabletest"
	"github.com/weft/weft/host/format"
)

func TestContract(t *testing.T) { tabletest.Run(t, Format(), []format.Format{parquet.Format()}, nil) }
