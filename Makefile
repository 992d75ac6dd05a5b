export CGO_ENABLED := 0

.PHONY: build setup demo test test-long race lint dist

build:
	go build -o bin/kerf ./cmd/kerf

setup: build
	bin/kerf setup

demo: setup
	bin/kerf tune examples/relu

# Each of these takes half a minute or more, so they have a target of their own.
LONG_TESTS := ^Test(NoMutantThatMovesAnOutputIsOK|NoFailedCallGivesOKOrATime|ConformanceKernelsRaiseNoFalseAlarm|Slurm)$$

test: setup
	go test -skip '$(LONG_TESTS)' ./...

test-long: setup
	go test -run '$(LONG_TESTS)' ./cmd/kerf ./internal/trial
	go run ./bench/mistakes emulator -runs 2 -skip unset-partial_sums # that one reads scratch, which makes it wrong and no fault

race: setup
	.ci/race

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	go run honnef.co/go/tools/cmd/staticcheck@v0.8.2 ./...

# For each processor, a wheel, and an archive with the manual and the shells' completions.
dist: build
	rm -rf dist
	set -e; for arch in amd64 arm64; do \
	  dir=dist/kerf-linux-$$arch; mkdir -p $$dir/completions; \
	  GOOS=linux GOARCH=$$arch go build -buildvcs=auto -trimpath -ldflags=-s -o $$dir/kerf ./cmd/kerf; \
	  bin/kerf completion bash >$$dir/completions/kerf.bash; \
	  bin/kerf completion zsh >$$dir/completions/_kerf; \
	  bin/kerf completion fish >$$dir/completions/kerf.fish; \
	  cp -r README.md docs $$dir; \
	  GOARCH=$$arch python3 -m pip wheel --quiet --no-deps --wheel-dir dist .; \
	  tar -C dist --owner=0 --group=0 --sort=name -czf $$dir.tar.gz kerf-linux-$$arch; rm -r $$dir; \
	done
	cd dist && sha256sum *.tar.gz *.whl >SHA256SUMS
