package console

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/host/internal/access"
	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/config"
)

// keys knows the tokens: the one made at the start, and those in the catalog that weft.toml last named.
type keys struct {
	start   access.Token
	mutex   sync.Mutex
	config  *config.Workspace
	catalog *catalog.Catalog
}

// follow turns to the workspace's catalog, if that has changed.
func (k *keys) follow(w *config.Workspace) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.config != nil && k.config.Catalog == w.Catalog {
		return
	} else if k.catalog != nil {
		k.catalog.Close()
	}
	k.config, k.catalog = w, catalog.Open(w.Root, w.Catalog)
}

func (k *keys) current() *catalog.Catalog {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.catalog
}

// hide takes the catalog's secrets out of a text.
func (k *keys) hide(text string) string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.config.Secrets.Text(text)
}

// authenticate asks the catalog each time, so that a revoked token ends at once.
func (s *Server) authenticate(r *http.Request) (caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return caller{}, refuse(http.StatusUnauthorized, "this needs a token, as the header Authorization: Bearer TOKEN")
	}
	token, ok := access.Find(secret, time.Now(), s.keys.start)
	if !ok {
		stored, err := s.keys.current().Tokens(r.Context())
		if err != nil {
			s.log.Error("the tokens cannot be read", "error", s.keys.hide(err.Error()))
			return caller{}, refuse(http.StatusServiceUnavailable, "the tokens cannot be read: the server's log says why")
		}
		token, ok = access.Find(secret, time.Now(), stored...)
	}
	if !ok {
		return caller{}, refuse(http.StatusUnauthorized, "the token is unknown, revoked or expired")
	}
	return caller{token.Name, token.Grants}, nil
}
