package console

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/weft/weft/host"
)

func TestAnExtensionIsRegisteredGrantedAndRemoved(t *testing.T) {
	f := newFixture(t)
	reader, owner := f.token(viewer, "sales"), f.token(admin, "sales")
	f.call(f.admin, "PUT", "/extensions/kept", f.keptModule()).want(200).holds(`"runtime":"wasm"`, `"sandboxed":true`, `"domains":[]`)
	f.call(f.admin, "PUT", "/extensions/kept/grants/hr", nil).want(200)
	f.call(reader, "GET", "/extensions", nil).want(200).holds(`{"extensions":[]}`)
	f.call(owner, "GET", "/extensions", nil).want(200).holds(`"name":"kept"`, `"domains":[]`)
	f.call(owner, "PUT", "/extensions/KEPT/grants/sales", nil).want(200).holds(`"domains":["sales"]`)
	f.call(reader, "GET", "/extensions/kept", nil).want(200).holds(`"name":"top"`, `"domains":["sales"]`, `"problem":""`)
	f.call(reader, "GET", "/extensions?domain=hr", nil).want(200).lacks("kept")
	f.call(owner, "PUT", "/extensions/kept/grants/*", nil).want(403)
	f.call(f.admin, "PUT", "/extensions/kept/grants/*", nil).want(400)
	f.call(owner, "DELETE", "/extensions/kept/grants/sales", nil).want(200)
	f.call(owner, "DELETE", "/extensions/kept/grants/sales", nil).want(404)
	f.call(f.admin, "GET", "/extensions?domain=hr", nil).want(200).holds(`"domains":["hr"]`)

	f.write("extensions/kept/kept.wasm", "changed")
	f.call(f.admin, "GET", "/extensions/kept", nil).want(200).holds("has changed", `"classes":[]`)
	f.call(f.admin, "DELETE", "/extensions/kept", nil).want(200)
	f.call(f.admin, "DELETE", "/extensions/kept", nil).want(404)

	entries, err := f.workspace().Audit(t.Context(), host.AuditFilter{Kinds: []string{"extension", "grant"}})
	f.check(err)
	actors := map[string]bool{}
	for _, entry := range entries {
		actors[entry.Actor] = true
	}
	if len(actors) != 2 || !actors["console"] || !actors["admin"] {
		t.Errorf("the audit trail names %v", actors)
	}
}

func TestOnlyWebAssemblyIsUploaded(t *testing.T) {
	f := newFixture(t)
	module := f.keptModule()
	for _, body := range []string{"#!/bin/sh\n", "\x7fELF", "import weft\n", "", "\x00asm", string(module[:len(module)/2])} {
		f.call(f.admin, "PUT", "/extensions/bad", []byte(body)).want(422).lacks("weft-upload")
	}
	for _, name := range []string{"..%2Fweft", "a%2Fb", "a.b", "a%00"} {
		f.call(f.admin, "PUT", "/extensions/"+name, module).want(400)
		f.call(f.admin, "DELETE", "/extensions/"+name, nil).want(404)
	}
	f.call(f.admin, "GET", "/extensions", nil).want(200).holds(`{"extensions":[]}`)
}

func TestALookStartsNoUnsandboxedCodeThatIsNotGranted(t *testing.T) {
	f := newFixture(t)
	// Starting this one fails, which its problem then shows.
	const code = "no program"
	f.write("extensions/tool/tool", code)
	f.write("extensions/tool.toml", fmt.Sprintf("version = 1\nruntime = 'native'\nmodule = 'tool/tool'\nsha256 = '%x'\n", sha256.Sum256([]byte(code))))
	f.call(f.admin, "GET", "/extensions/tool", nil).want(200).holds(`"sandboxed":false`, `"problem":""`)
	f.call(f.admin, "PUT", "/extensions/tool/grants/hr", nil).want(200)
	f.call(f.admin, "GET", "/extensions/tool", nil).want(200).lacks(`"problem":""`)
	f.write("weft.toml", "[domains.hr.config]\nallow_unsandboxed_extensions = false\n")
	f.call(f.admin, "GET", "/extensions/tool", nil).want(200).holds(`"problem":""`)
}
