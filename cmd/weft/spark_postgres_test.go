//go:build integration && linux

package main

import (
	"testing"

	"github.com/weft/weft/host/database/postgrestest"
)

func TestIntegrationSparkAndPostgres(t *testing.T) {
	variables := map[string]string{"ERP_URL": postgrestest.Start(t).URL}
	runOnSpark(t, startSpark(t), scriptsIn(t, "integration/postgres"), variables)
}
