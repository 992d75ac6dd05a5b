// Package memory compares the ways in which data can travel to a kernel and back.
package memory

import (
	_ "embed"

	"kerf/internal/spec"
)

var (
	//go:embed product.toml
	productSpec string
	//go:embed product.cu
	productSource string
)

// Product returns the built-in spec, and its source by its path.
func Product() (*spec.Spec, map[string]string, error) {
	s, err := spec.Parse("the built-in matrix product", productSpec)
	return s, map[string]string{"product.cu": productSource}, err
}
