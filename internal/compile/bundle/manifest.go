// Package bundle reads and writes files that hold a spec with all of it compiled.
//
// The format is a promise: every later kerf opens it. So it has types of its
// own, and finds things by what the spec says, never by a cache key. A bundle
// is a ZIP archive, and nothing in it is ever written to disk.
package bundle

import "kerf/internal/spec/space"

// Format is the newest version of the format.
const Format = 1

// Extension ends a bundle's name.
const Extension = ".kerf"

// Manifest says what a bundle holds.
type Manifest struct {
	CC        int    `json:"cc"`             // 90 for sm_90
	CUDA      int    `json:"cuda"`           // the major release that a driver must support
	Compilers string `json:"compilers"`      // as a result file names them
	Host      string `json:"host,omitempty"` // a Tile cubin also holds code for this GOARCH

	// Spec and Space are paths as the build was given them. The paths in Data and Sources follow from Spec's.
	Spec    string      `json:"spec"`
	Space   string      `json:"space,omitempty"`
	Backend string      `json:"backend,omitempty"`
	Options []string    `json:"options,omitempty"` // from -I and -D
	Pins    space.Point `json:"pins"`              // of parameters and problem sizes
	Facts   space.Point `json:"facts"`             // pinned, such as device.sms

	Data    []Data             `json:"data"`
	Targets map[string]*Target `json:"targets"` // by the kind of device: cubins for "cuda", PTX for "cpu"
}

// Paths lists the sources and data files that went into it.
func (m *Manifest) Paths() (paths []string) {
	for _, data := range m.Data {
		paths = append(paths, data.Path)
	}
	for _, t := range m.Targets {
		for _, s := range t.Sources {
			paths = append(paths, s.Path)
		}
	}
	return paths
}

// Data is the elements of a buffer's file or expect_file, with no header.
type Data struct {
	Path   string `json:"path"`
	Type   string `json:"type"`
	Digest string `json:"digest"`
}

// Target is what one kind of device runs. An image is named by its SHA-256.
type Target struct {
	// Tools has the image of each of kerf's own kernels. A name stands for one set of arguments and one meaning, for good.
	Tools    map[string]string `json:"tools"`
	Formulas []*Formulas       `json:"formulas"`
	Sources  []*Source         `json:"sources"`
}

// Formulas is the spec's each, expect and where, for buffers of these Types and where names have these Constants.
type Formulas struct {
	Types     []string    `json:"types"`
	Constants space.Point `json:"constants"`
	Calls     []Call      `json:"calls"`
	Compiled
}

// Call is the kernel of one formula. It takes (out, mask, length, seed), then its Reads, then its Numbers.
type Call struct {
	Buffer  string   `json:"buffer"`
	Key     string   `json:"key"` // "each", "expect" or "where"
	Symbol  string   `json:"symbol"`
	Reads   []string `json:"reads"` // buffers
	Numbers []Number `json:"numbers"`
}

// Number is one of the spec's names, passed in eight bytes as an "int", a "float" or a "bool".
type Number struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// Source is a file under one list of the spec's options, with only their {expressions} replaced.
type Source struct {
	Variant  string     `json:"variant,omitempty"` // each variant has its own, since their Macros differ
	Path     string     `json:"path"`
	Options  []string   `json:"options"`
	Digest   string     `json:"digest"`
	Macros   []string   `json:"macros"` // the names whose values reach it
	Programs []*Program `json:"programs"`
	// Failure is set if a variant's file could not be given to a compiler, say because it was missing.
	Failure *Failure `json:"failure,omitempty"`
}

// Program is some kernels of a Source, with these Values of its macros.
type Program struct {
	Values  space.Point       `json:"values"`
	Tile    bool              `json:"tile,omitempty"`
	Kernels map[string]Kernel `json:"kernels"`           // by C++ name; empty after a Failure
	Fields  []Field           `json:"fields,omitempty"`  // of struct parameters
	Symbols map[string]string `json:"symbols,omitempty"` // mangled
	Compiled
}

// Compiled is an Image, or else a Failure.
type Compiled struct {
	Image    string   `json:"image,omitempty"`
	Stateful bool     `json:"stateful,omitempty"` // it has variables
	Heap     bool     `json:"heap,omitempty"`     // it calls malloc
	Notes    []string `json:"notes,omitempty"`
	Failure  *Failure `json:"failure,omitempty"`
}

// Failure is a compile error.
type Failure struct {
	Message string `json:"message"`
	Log     string `json:"log,omitempty"`
	Name    string `json:"name,omitempty"`    // the kernel, symbol or field that the source lacks
	Unknown bool   `json:"unknown,omitempty"` // no configuration has that kernel
}

// Kernel is an entry point.
type Kernel struct {
	Symbol string  `json:"symbol,omitempty"`
	Params []Param `json:"params,omitempty"`
	Code   string  `json:"code,omitempty"` // equal for kernels that compute alike; older bundles lack it
}

// Param is the type of a parameter or a field.
type Param struct {
	Type       string `json:"type,omitempty"` // absent if only Size is known
	Size       int    `json:"size"`
	Offset     int    `json:"offset,omitempty"`
	Underlying string `json:"underlying,omitempty"`
	Pointee    string `json:"pointee,omitempty"`
}

// Field is a member, such as "inner.dims[2]", of a kernel's parameter.
type Field struct {
	Kernel string `json:"kernel"`
	Index  int    `json:"param"`
	Path   string `json:"path"`
	Param
}
