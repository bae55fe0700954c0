//go:build integration

package console

import "testing"

func TestIntegrationSignIn(t *testing.T) {
	f := newFixture(t)
	b := newBrowser(f, f.admin)
	b.visit("/pipeline?file=" + ordersFile)
	b.see("h1", "orders")
	b.screenshot("x")
}
