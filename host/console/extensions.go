package console

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/plugin"
)

func extensionRoutes() []route {
	return []route{
		{pattern: "GET /extensions", role: viewer, handle: listExtensions},
		{pattern: "GET /extensions/{name}", role: viewer, heavy: true, handle: onExtension(getExtension)},
		{pattern: "PUT /extensions/{name}", role: admin, everywhere: true, heavy: true, module: true, handle: putExtension},
		{pattern: "DELETE /extensions/{name}", role: admin, everywhere: true, handle: onExtension(deleteExtension)},
		{pattern: "PUT /extensions/{name}/grants/{domain}", role: admin, handle: onExtension(changeGrant)},
		{pattern: "DELETE /extensions/{name}/grants/{domain}", role: admin, handle: onExtension(changeGrant)},
	}
}

type extensionJSON struct {
	Name      string   `json:"name"`
	Runtime   string   `json:"runtime"`
	SHA256    string   `json:"sha256"`
	Sandboxed bool     `json:"sandboxed"`
	Domains   []string `json:"domains"`
	Limits    string   `json:"limits"`
	Problem   string   `json:"problem"`
}

// showExtension leaves out the grants to domains that the caller cannot see.
func (r *request) showExtension(e host.Extension) extensionJSON {
	domains := slices.DeleteFunc(slices.Clone(e.Domains), func(domain string) bool { return !r.sees(domain) })
	shown := extensionJSON{e.Name, e.Runtime, e.SHA256, e.Sandboxed, list(domains), e.Limits.String(), ""}
	if e.Problem != nil {
		shown.Problem = r.config.Secrets.Text(e.Problem.Error())
	}
	return shown
}

// seenExtensions are those granted to a domain that the caller sees. An admin sees all, in order to grant them.
func (r *request) seenExtensions() ([]host.Extension, error) {
	extensions, err := r.workspace.Extensions()
	if r.sees(allDomains) || r.caller.grants.AllowSomewhere(admin) {
		return extensions, err
	}
	return slices.DeleteFunc(extensions, func(e host.Extension) bool { return !slices.ContainsFunc(e.Domains, r.sees) }), err
}

func listExtensions(r *request) (any, error) {
	extensions, err := r.seenExtensions()
	domain, shown := r.query("domain"), []extensionJSON{}
	for _, e := range extensions {
		if one := r.showExtension(e); domain == "" || slices.Contains(one.Domains, domain) {
			shown = append(shown, one)
		}
	}
	return map[string]any{"extensions": shown}, err
}

// onExtension finds the extension that the path names. What goes on is the registered name, not the caller's text.
func onExtension(handle func(*request, host.Extension) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		extensions, err := r.seenExtensions()
		if err != nil {
			return nil, err
		}
		for _, e := range extensions {
			if strings.EqualFold(e.Name, r.PathValue("name")) {
				return handle(r, e)
			}
		}
		return nil, notFound(fmt.Sprintf("extension %q", r.PathValue("name")))
	}
}

type offerJSON struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

type describedExtensionJSON struct {
	extensionJSON
	Classes   []offerJSON `json:"classes"`
	Functions []offerJSON `json:"functions"`
}

func getExtension(r *request, e host.Extension) (any, error) {
	shown := describedExtensionJSON{r.showExtension(e), []offerJSON{}, []offerJSON{}}
	if e.Problem != nil || !r.mayStartExtension(e) {
		return shown, nil
	}
	e, offered, err := r.workspace.DescribeExtension(r.ctx, e.Name)
	if shown.extensionJSON = r.showExtension(e); offered != nil {
		for _, class := range offered.Classes {
			shown.Classes = append(shown.Classes, offerJSON{class.Name, class.Description})
		}
		for _, function := range offered.Functions {
			shown.Functions = append(shown.Functions, offerJSON{function.Name, function.Description})
		}
	}
	return shown, err
}

// mayStartExtension keeps a look at a page from running code outside the sandbox that no preview of the caller's could.
func (r *request) mayStartExtension(e host.Extension) bool {
	return e.Sandboxed || slices.ContainsFunc(e.Domains, func(domain string) bool {
		settings, _, err := r.config.Settings(domain)
		return r.sees(domain) && err == nil && settings[config.AllowUnsandboxed].Bool()
	})
}

// putExtension takes only WebAssembly, since any other code would run with the server's rights.
func putExtension(r *request) (any, error) {
	name := r.PathValue("name")
	if err := plugin.CheckName(name); err != nil {
		return nil, badRequest("%v", err)
	}
	module, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, bodyError(err)
	} else if !bytes.HasPrefix(module, []byte("\x00asm")) {
		return nil, refuse(http.StatusUnprocessableEntity, "the body is not a WebAssembly module: register other plugins with weft plugin add")
	}
	folder, err := os.MkdirTemp("", "weft-upload-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "module.wasm")
	if err := os.WriteFile(path, module, 0o600); err != nil {
		return nil, err
	}
	added, _, err := r.workspace.AddExtension(r.ctx, host.Plugin{Path: path, Name: name})
	if err != nil {
		status, failure := failureOf(err)
		return nil, refuse(status, "%s", strings.ReplaceAll(failure.Error, path, "the module"))
	}
	return r.showExtension(added), nil
}

func deleteExtension(r *request, e host.Extension) (any, error) {
	return nil, r.workspace.RemoveExtensionContext(r.ctx, e.Name)
}

func changeGrant(r *request, e host.Extension) (changed any, err error) {
	domain := r.PathValue("domain")
	switch err = r.needRole(admin, domain); {
	case err != nil:
		return nil, err
	case r.Method == http.MethodPut && (domain == allDomains || strings.ToValidUTF8(domain, "") != domain):
		return nil, badRequest("%q is not the name of one domain", domain)
	case r.Method == http.MethodPut:
		e, err = r.workspace.GrantContext(r.ctx, e.Name, domain)
	case !slices.Contains(e.Domains, domain):
		return nil, notFound(fmt.Sprintf("grant of %s to the domain %q", e.Name, domain))
	default:
		e, err = r.workspace.RevokeContext(r.ctx, e.Name, domain)
	}
	return r.showExtension(e), err
}
