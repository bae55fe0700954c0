//go:build integration && linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A version that stays the same lets Go reuse what it compiled for an earlier commit.
const testVersion = "v0.99.0"

// call runs a program in a folder, with this process's environment if env is nil, and returns all that it prints.
func call(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env = dir, env
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestIntegrationPackages(t *testing.T) {
	out, number := t.TempDir(), strings.TrimPrefix(testVersion, "v")
	if err := run(repository, out, testVersion, "linux/"+runtime.GOARCH); err != nil {
		t.Fatal(err)
	}
	if checked := call(t, out, nil, "sha256sum", "--check", checksumsFile); strings.Count(checked, ": OK") != 2 {
		t.Errorf("the checksums:\n%s", checked)
	}
	t.Run("archive", func(t *testing.T) {
		name := "weft_" + number + "_linux_" + runtime.GOARCH
		call(t, out, nil, "tar", "-xzf", name+".tar.gz")
		folder := filepath.Join(out, name)
		weft := filepath.Join(folder, "weft")
		useAsANewUser(t, weft)
		requireFiles(t, folder, "README.md", "docs/install.md", noticesFile)
		for shell, script := range map[string]string{"bash": "weft.bash", "zsh": "_weft", "fish": "weft.fish", "powershell": "weft.ps1"} {
			if call(t, out, nil, weft, "completion", shell) != string(must(os.ReadFile(filepath.Join(folder, "completions", script)))(t)) {
				t.Errorf("%s is not what weft completion %s prints", script, shell)
			}
		}
	})
	t.Run("deb", func(t *testing.T) {
		root := t.TempDir()
		database := filepath.Join(root, "var/lib/dpkg")
		call(t, root, nil, "mkdir", "-p", database+"/info", database+"/updates")
		call(t, root, nil, "touch", database+"/status")
		dpkg := func(args ...string) {
			options := []string{"--root=" + root, "--log=" + filepath.Join(root, "log"), "--force-not-root"}
			env := []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
			if said := call(t, out, env, "dpkg", append(options, args...)...); strings.Contains(said, "warning") {
				t.Errorf("dpkg %q: %s", args, said)
			}
		}
		dpkg("--install", "weft_"+number+"_"+runtime.GOARCH+".deb")
		weft := filepath.Join(root, "usr/bin/weft")
		useAsANewUser(t, weft)
		requireFiles(t, filepath.Join(root, "usr/share"), "bash-completion/completions/weft", "doc/weft/docs/install.md", "doc/weft/"+noticesFile)
		call(t, root, nil, "md5sum", "--check", database+"/info/weft.md5sums")
		dpkg("--remove", "weft")
		if _, err := os.Stat(weft); err == nil {
			t.Error("removing the package left the program")
		}
	})
}

// Go builds from a zip of the commit, which lacks what is not committed, links, and folders that have a go.mod.
func TestIntegrationGoInstall(t *testing.T) {
	root, clone, bin, tools := must(filepath.Abs(repository))(t), t.TempDir(), t.TempDir(), t.TempDir()
	call(t, clone, nil, "git", "init", "--quiet", "--bare", "--initial-branch=main")
	call(t, clone, nil, "git", "fetch", "--quiet", "--no-tags", "--update-shallow", root, "HEAD:refs/heads/main")
	call(t, clone, nil, "git", "update-ref", "refs/tags/"+testVersion, "main")
	call(t, root, nil, "go", "mod", "graph") // which leaves in the cache every go.mod that installing reads

	goEnv := func(name string) string { return strings.TrimSpace(call(t, root, nil, "go", "env", name)) }
	goProgram, modules := filepath.Join(goEnv("GOROOT"), "bin", "go"), goEnv("GOMODCACHE")
	link(t, must(exec.LookPath("git"))(t), filepath.Join(tools, "git"))
	// The made-up version must stay out of the real cache, and unpacking all the dependencies again would be slow.
	owner, cache := filepath.Dir(modulePath), t.TempDir()
	mirror(t, modules, cache, owner, "cache/download/"+owner, "cache/vcs")

	env := append(os.Environ(),
		"PATH="+tools, "GOBIN="+bin, "GOMODCACHE="+cache, "GOPROXY=file://"+modules+"/cache/download", "GOSUMDB=off",
		"GOPRIVATE="+owner, "GONOPROXY="+owner, "CGO_ENABLED=0", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath,
	)
	call(t, bin, env, goProgram, "install", "-trimpath", "-modcacherw", "-ldflags=-s", modulePath+"/cmd/weft@"+testVersion)
	useAsANewUser(t, filepath.Join(bin, "weft"))
}

// mirror fills a folder with links to all that another holds, except the paths left out.
func mirror(t *testing.T, from, to string, leftOut ...string) {
	if err := os.MkdirAll(to, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, entry := range must(os.ReadDir(from))(t) {
		name, wanted := entry.Name(), true
		var below []string
		for _, path := range leftOut {
			if rest, ok := strings.CutPrefix(path, name+"/"); ok {
				below = append(below, rest)
			}
			wanted = wanted && path != name
		}
		if len(below) > 0 {
			mirror(t, filepath.Join(from, name), filepath.Join(to, name), below...)
		} else if wanted {
			link(t, filepath.Join(from, name), filepath.Join(to, name))
		}
	}
}

func link(t *testing.T, target, name string) {
	if err := os.Symlink(target, name); err != nil {
		t.Fatal(err)
	}
}

func requireFiles(t *testing.T, folder string, names ...string) {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
}

// useAsANewUser takes the first steps outside the checkout, with no other program on the PATH.
func useAsANewUser(t *testing.T, weft string) {
	home := t.TempDir()
	env, shop := []string{"HOME=" + home, "PATH=" + t.TempDir()}, filepath.Join(home, "shop")
	if version := call(t, home, env, weft, "--version"); !strings.HasPrefix(version, "weft "+testVersion+" ") {
		t.Errorf("the version is %q", version)
	}
	call(t, home, env, weft, "init", "shop")
	call(t, shop, env, weft, append([]string{"run"}, must(filepath.Glob(shop+"/pipelines/*.toml"))(t)...)...)
	if rows := call(t, shop, env, weft, "table", "show", "sales.customers"); !strings.Contains(rows, "o***@harbour-cafe.example") {
		t.Errorf("the plugin has not masked the addresses:\n%s", rows)
	}
	address := serve(t, shop, env, weft)
	get(t, address+"/healthz")
	parts := regexp.MustCompile(`(?:src|href)="/?([^":#]+)"`).FindAllStringSubmatch(get(t, address+"/"), -1)
	if !strings.Contains(fmt.Sprint(parts), ".js") {
		t.Errorf("the console's page names no script, only %q", parts)
	}
	for _, part := range parts {
		get(t, address+"/"+part[1])
	}
}

// serve starts the console on a free port until the test ends, and returns its address.
func serve(t *testing.T, dir string, env []string, weft string) string {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer log.Close()
	server := exec.CommandContext(t.Context(), weft, "serve", "--listen", "127.0.0.1:0")
	server.Dir, server.Env, server.Stdout, server.Stderr, server.WaitDelay = dir, env, log, log, 10*time.Second
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it reports that the context has ended
	printedLink := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#token=`)
	var printed []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		printed = must(os.ReadFile(log.Name()))(t)
		if found := printedLink.FindSubmatch(printed); found != nil {
			return string(found[1])
		}
	}
	t.Fatalf("weft serve printed no link:\n%s", printed)
	return ""
}

func get(t *testing.T, url string) string {
	response := must((&http.Client{Timeout: time.Minute}).Get(url))(t)
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))(t)
	if response.StatusCode != http.StatusOK || len(bytes.TrimSpace(body)) == 0 {
		t.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body)
}
