// Package python holds the Python package's source, a part of which runs the Python functions of specs.
package python

import "embed"

// Source has the package's files, in the folder kerf.
//
//go:embed kerf/*.py
var Source embed.FS
