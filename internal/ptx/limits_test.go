package ptx

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckLimits(t *testing.T) {
	for text, want := range map[string]string{
		".entry k() { .reg .b32 %r<20000000>; }":                                      "<nil>",
		".global .b8 a[4000000000];":                                                  "<nil>",
		".entry k() { .reg .b32 %r<2000000000>; }":                                    "PTX line 2: with %r<2000000000> the module declares 2000000000 registers, and the limit is 67108864",
		".entry k() { .reg .b32 %r<60000000>; }\n.func f() { .reg .b32 q<9000000>; }": "PTX line 3: with q<9000000> the module declares 69000000",
		".entry k() { .local .align 1073741824 .b8 a[4]; }":                           "a is aligned to 1073741824 bytes",
		".global .b8 a[4000000000] = {1};":                                            "4000000000 bytes of constant or initialized data",
		".const .b8 a[2000000000];":                                                   "2000000000 bytes of constant or initialized data",
	} {
		if got := fmt.Sprint(CheckLimits([]byte(".version 8.0\n" + text))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
