//go:build tools

package extism

// This keeps in go.mod the PDK that testdata/sample is built with.
import _ "github.com/extism/go-pdk"
