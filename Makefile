GO ?= go
PYTHON ?= python3
# Flags for the benchmarks, such as BENCH="--rows 1000000 pipelines".
BENCH ?=
# For dist, such as PLATFORMS="linux/amd64 darwin/arm64" VERSION=v1.2.0. See docs/install.md.
PLATFORMS ?=
VERSION ?=

export CGO_ENABLED = 0
# As a release has it, so that builds, tests and dist compile each dependency once between them.
export GOFLAGS := $(shell $(GO) env GOFLAGS) -trimpath
# Leaving out debug symbols halves the linking, and the linter runs vet.
TEST = $(GO) test -ldflags=-s -vet=off -timeout 20m

.PHONY: build console demo dist docs starter test test-race test-integration lint bench clean

build:
	$(GO) build -ldflags=-s -o bin/weft ./cmd/weft

dist:
	rm -rf dist
	$(GO) run ./cmd/dist -platforms "$(PLATFORMS)" -version "$(VERSION)"

WEB = host/console/web

# The console's assets are committed, so that Go alone builds weft. Only this and lint need Node.
console: $(WEB)/node_modules/.package-lock.json
	npm --prefix $(WEB) run --silent build

$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json
	npm --prefix $(WEB) ci --ignore-scripts

# The example runs in a copy, so that the checkout stays clean.
demo: build
	rm -rf bin/demo
	cp -R examples/customers bin/demo
	bin/weft plugin build plugins/pii
	cd bin/demo && ../weft plugin add ../../plugins/pii --domain default && ../weft run pipeline.toml
	cat bin/demo/out/spending.csv

# The pages that are made from the declarations of functions and nodes.
docs:
	$(TEST) ./host/internal/reference -count=1 -update

# The plugin that "weft init" writes. It is committed, so that Go alone builds weft. This needs clang and lld.
STARTER = host/internal/starter/workspace
starter: build
	bin/weft plugin build $(STARTER)/plugins/privacy
	chmod 644 $(STARTER)/plugins/privacy/privacy.wasm
	mv $(STARTER)/plugins/privacy/privacy.wasm $(STARTER)/extensions/privacy/

test:
	$(TEST) ./...

# The race detector needs cgo, and so a C compiler. By default it would hold each process for a second at its exit.
test-race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(TEST) -race ./...

# Only the tests that need other programs: their names start with TestIntegration.
test-integration:
	$(TEST) -tags integration -run '^TestIntegration' ./...

# A cache shared with another checkout would replay its findings, without the comments that excuse them.
lint: $(WEB)/node_modules/.package-lock.json
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" golangci-lint run
	ruff check --config .ruff.toml .
	ruff format --check --config .ruff.toml .
	mypy --config-file .mypy.ini
	npm --prefix $(WEB) run --silent check

bench: build
	$(PYTHON) cmd/bench/bench.py $(BENCH)

clean:
	rm -rf bin dist .bench
