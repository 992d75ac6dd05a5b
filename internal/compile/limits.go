package compile

import (
	"errors"
	"fmt"

	"kerf/internal/compile/source"
	"kerf/internal/ptx"
)

// checkLimits refuses a source whose declarations would exhaust the assembler's memory.
func checkLimits(tree *source.Tree) error {
	check := ptx.CheckInlineLimits
	if tree.Kind == source.PTX {
		check = func(text string) error { return ptx.CheckLimits([]byte(text)) }
	}
	for path, text := range tree.Texts {
		if over, is := errors.AsType[*ptx.Error](check(text)); is {
			return &Error{Message: fmt.Sprintf("%s:%d: %s", path, over.Line, over.Message)}
		}
	}
	return nil
}
