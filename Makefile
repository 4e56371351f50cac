# The examples and benchmarks are modules of their own, so that their
# dependencies stay out of users' builds.
MODULES := . examples benchmarks
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TAGS := haproxy,browser,install

# The race detector needs cgo, which needs a C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

each = set -e; for module in $(MODULES); do (cd $$module && $(1)); done

.PHONY: run test lint vet soak rolling browser install-check bench

run: ## Run the quickstart; Ctrl-C shows the order of the close
	@cd examples && go build -o ../.build/quickstart ./quickstart
	@exec .build/quickstart -db .build/notes.db

test: ## Test every module
	$(call each,go test $(RACE) -timeout 20m ./...)

lint:
	$(call each,$(GOLANGCI_LINT) run --build-tags $(TAGS) ./...)

vet:
	$(call each,go vet -tags $(TAGS) ./...)

soak: ## 100,000 random applications, and 100 restarts of the batch example
	go test -timeout 60m ./test/property -rapid.checks 100000
	cd examples && EBB_RESTARTS=100 go test -count 1 -timeout 60m ./batch/...

rolling: ## A rolling restart under load; needs haproxy
	cd examples && go test -count 1 -tags haproxy ./rolling/

browser: ## The inspect page in a real browser; needs Chromium
	cd examples && go test -count 1 -tags browser ./browser/

install-check: ## Use the committed module as a newcomer would, from git and from a zip
	go test -count 1 -tags install ./test/install/

bench: ## Compare with fx, hive and do
	@cd benchmarks && go run . $(ARGS)
