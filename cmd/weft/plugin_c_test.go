//go:build integration

package main

import "testing"

func TestIntegrationPluginsInC(t *testing.T) { runScriptsWithFiles(t, "c") }
