export CGO_ENABLED := 0

.PHONY: build setup demo test lint

build:
	go build -o bin/kerf ./cmd/kerf

setup: build
	bin/kerf setup

demo: setup
	bin/kerf tune examples/relu

test: setup
	go test ./...

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	go run honnef.co/go/tools/cmd/staticcheck@v0.8.2 ./...
