//go:build integration && linux

package main

import (
	"testing"

	"github.com/weft/weft/host/database/postgrestest"
	"github.com/weft/weft/internal/sparktest"
)

func TestIntegrationSparkReadsPostgres(t *testing.T) {
	variables := map[string]string{"ERP_URL": postgrestest.Start(t).URL}
	runOnSpark(t, sparktest.Start(t), scriptsIn(t, "integration/postgres"), variables)
}
