package ptx

import (
	"bytes"
	"fmt"
	"strconv"

	"kerf/internal/base/lazy"
)

// Only ptxas knows how many registers a kernel needs. A comment at the end of the PTX takes that to the emulator, in a bundle too.
var registerComment = lazy.Regexp(`(?m)^// kerf: (\S+) has (\d+) registers$`)

// AppendRegisterCount notes a kernel's registers in the text of its module.
func AppendRegisterCount(text []byte, kernel string, registers int) []byte {
	return fmt.Appendf(text, "\n// kerf: %s has %d registers", kernel, registers)
}

// RegisterCounts reads what AppendRegisterCount wrote, by kernel.
func RegisterCounts(text []byte) map[string]int {
	counts := map[string]int{}
	if at := bytes.Index(text, []byte("\n// kerf: ")); at >= 0 {
		for _, m := range registerComment().FindAllSubmatch(text[at:], -1) {
			counts[string(m[1])], _ = strconv.Atoi(string(m[2]))
		}
	}
	return counts
}
