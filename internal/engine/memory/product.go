package memory

import (
	_ "embed"

	"kerf/internal/base/workspace"
	"kerf/internal/spec"
	"kerf/internal/spec/tomlspec"
)

var (
	//go:embed product.toml
	productSpec string
	//go:embed product.cu
	productSource string
)

// Product returns the built-in spec, a tiled matrix product.
func Product(w workspace.Workspace) (*spec.Spec, error) {
	return tomlspec.Parse(w.With("product.cu", productSource), "the built-in matrix product", productSpec)
}
