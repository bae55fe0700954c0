package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed assets
var assets embed.FS

// assetType does not ask the system, whose types for scripts may be wrong.
func assetType(name string) string {
	return cmp.Or(map[string]string{
		".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
	}[path.Ext(name)], "text/plain; charset=utf-8")
}

// servePage needs no token, since the assets are the same for everyone and hold no data.
func servePage(e *exchange, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		e.fail(notFound("such page"))
		return
	} else if r.Method != http.MethodGet && r.Method != http.MethodHead {
		e.Header().Set("Allow", "GET, HEAD")
		e.fail(refuse(http.StatusMethodNotAllowed, "a page can only be read"))
		return
	}
	e.Header().Set("Cache-Control", "no-cache")
	e.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	e.Header().Set("Content-Type", assetType(name))
	http.ServeContent(e, r, name, time.Time{}, bytes.NewReader(content))
}
