# Every target sets up what it needs, inside this folder. They need Go and Python 3.11 or later.

PYTHON        ?= python3
FUZZTIME      ?= 30s
FUZZMEMORY    ?= 4194304 # KiB of data for each fuzzing process
GOLANGCI_LINT ?= .tools/golangci-lint
RELEASE_GO    ?= go1.27.3
PLATFORMS     := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

VENV       := .venv/installed
BENCH_VENV := .tools/bench/installed

.PHONY: build test test-go test-python venv lint lint-go lint-python bench dist vulncheck fuzz clean

build:
	go build -o bin/flightd ./cmd/flightd

test: test-go test-python

test-go:
	@command -v minio >/dev/null || echo "minio is not on PATH: the tests against a real S3 server are skipped"
	go test -race ./...

test-python: build $(VENV)
	FLIGHTD_TEST_BINARY=bin/flightd .venv/bin/pytest $(PYTEST_FLAGS)

venv: $(VENV)

$(VENV): tests/requirements.txt python/pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-compile --requirement tests/requirements.txt --editable python
	touch $@

lint: lint-go lint-python

lint-go: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...)) && test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./...
	$(GOLANGCI_LINT) run

lint-python: $(VENV)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

.tools/golangci-lint:
	GOBIN="$(CURDIR)/.tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

bench: $(BENCH_VENV)
	.tools/bench/bin/python -m bench $(if $(DATA),--data "$(DATA)") $(BENCH_FLAGS)

$(BENCH_VENV): bench/requirements.txt python/pyproject.toml
	$(PYTHON) -m venv .tools/bench
	.tools/bench/bin/pip install --quiet --requirement bench/requirements.txt --editable python
	touch $@

dist: $(addprefix dist-,$(PLATFORMS)) $(VENV)
	.venv/bin/python -m build --wheel --outdir dist python

dist-%:
	GOTOOLCHAIN=$(RELEASE_GO) CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -trimpath -ldflags='-s -w' -o dist/flightd-$*$(if $(findstring windows,$*),.exe) ./cmd/flightd

# The database comes as a module, so that a Go module proxy is all that this needs.
vulncheck:
	database=$$(go mod download -json golang.org/x/vulndb@latest | sed -n 's/.*"Dir": "\(.*\)".*/\1/p') && \
		GOTOOLCHAIN=$(RELEASE_GO) go run golang.org/x/vuln/cmd/govulncheck@latest -db "file://$$database/data/osv" ./...

fuzz:
	@set -e; for package in $$(go list ./...); do \
		targets=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$targets" | grep '^Fuzz'); do \
			echo "== $$package $$target"; \
			(ulimit -d $(FUZZMEMORY) && go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package); \
		done; \
	done

clean:
	rm -rf .venv .tools bin dist
