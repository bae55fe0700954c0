//go:build integration

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestIntegrationMergeIntoDeltaRS(t *testing.T) {
	testscript.Run(t, scriptParams(t, []string{"testdata/integration/delta/merge.txtar"}))
}
