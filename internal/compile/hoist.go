package compile

import (
	"fmt"
	"os"
	"slices"

	"kerf/internal/compile/library"
	"kerf/internal/compile/source"
	"kerf/internal/compile/toolkit"
)

// isLibrary reports whether an include seems to be the toolkit's or the system's. If it is not after all, MovedAhead tells.
func isLibrary(kit *toolkit.Toolkit, name string) bool {
	if constantHeaders()[name] != "" || library.Of(name) != nil || kit.Header(name) != "" {
		return true
	}
	_, err := os.Stat("/usr/include/" + name)
	return err == nil
}

// libraryIncludes includes the libraries' headers for nvcc, ahead of the macros.
func libraryIncludes(kit *toolkit.Toolkit, tree *source.Tree) (front string) {
	for _, include := range tree.Outside {
		if include.Movable && isLibrary(kit, include.Name) {
			front += fmt.Sprintf("#line %d %q\n#include <%s>\n", include.Line, include.From, include.Name)
		}
	}
	return front + "#line 1 \"program.cu\"\n"
}

// MovedAhead reports whether a header that went ahead of the macros for one tree is the user's own in the completed tree.
func (c *Compiler) MovedAhead(tree, completed *source.Tree) bool {
	return slices.ContainsFunc(tree.Outside, func(include source.Include) bool {
		return include.Movable && completed.Owns(include.Name) && isLibrary(c.kit, include.Name)
	})
}

// MayFindHeaders reports whether a compiler is likely to read headers of the user's that the tree lacks.
func (c *Compiler) MayFindHeaders(tree *source.Tree) bool {
	return tree.Untracked || slices.ContainsFunc(tree.Outside, func(include source.Include) bool { return !isLibrary(c.kit, include.Name) })
}
