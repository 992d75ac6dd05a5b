package compile

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
)

// Recorded returns the Binary of device code that host code brought with it. Its PTX may be nil, for a card.
func (t Target) Recorded(machineCode, text []byte) *Binary {
	b := &Binary{Image: machineCode, Listing: &Listing{PTX: text, Cubin: machineCode}, Symbols: map[string]string{}}
	if t.PTX && text != nil {
		b.Image = text
	}
	b.Hash, b.Heap = fmt.Sprintf("%x", sha256.Sum256(b.Image)), callsMalloc(b.Image)
	if file, err := cubin.Open(machineCode); err == nil {
		for _, v := range file.Variables() {
			b.Stateful, b.Symbols[ptx.SourceName(v.Name)] = true, v.Name
		}
	}
	return b
}

// CodeOf is a Kernel's Code, for a Binary that was Recorded from a build with these options.
func (b *Binary) CodeOf(symbol string, options []string) string {
	if digest := ptx.ReadDefinitions(b.Listing.PTX).Digest(symbol); digest != "" {
		return hash(digest, assemblerOptions(options))
	}
	return b.Hash + symbol
}

func callsMalloc(image []byte) bool {
	return bytes.Contains(image, []byte("malloc")) && mallocCall().Match(image)
}
