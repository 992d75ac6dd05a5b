package cubin_test

import (
	"fmt"
	"strings"
	"testing"

	"kerf/internal/ptx/cubin"
)

// In this text ' stands for a backquote.
const disassembly = `	.section	.text.k,"ax",@progbits
k:
.text.k:
	//## File ".nv_debug_ptx_txt", line 20
        /*0000*/                   NOP ;
.L_x_0:
	//## File ".nv_debug_ptx_txt", line 24
        /*0010*/                   CALL.REL.NOINC '($__internal_0_$slowpath) ;
	//## File ".nv_debug_ptx_txt", line 25
        /*0020*/              @!P0 BRA '(.L_x_0) ;
        /*0030*/               @P1 BRA '(.L_x_1) ;
.L_x_1:
        /*0040*/                   EXIT ;
$__internal_0_$slowpath:
        /*0050*/                   RET.REL.NODEC R2 '(k) ;
.L_x_2:
        /*0060*/                   BRA '(.L_x_2);
        /*0070*/                   NOP;
.L_x_3:
`

func TestReadDisassembly(t *testing.T) {
	var got strings.Builder
	for _, in := range cubin.ReadDisassembly(strings.ReplaceAll(disassembly, "'", "`")) {
		fmt.Fprintln(&got, in.PTXLine, in.Offset, in.Text)
	}
	const want = `20 0000 NOP
24 0010 CALL.REL.NOINC $__internal_0_$slowpath
25 0020 @!P0 BRA 0x0010
25 0030 @P1 BRA 0x0040
25 0040 EXIT
24 0050 RET.REL.NODEC R2 k
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func FuzzReadDisassembly(f *testing.F) {
	f.Add(strings.ReplaceAll(disassembly, "'", "`"))
	f.Fuzz(func(t *testing.T, output string) {
		for _, in := range cubin.ReadDisassembly(output) {
			if !strings.Contains(output, "/*"+in.Offset+"*/") || strings.Contains(in.Text, "\n") {
				t.Errorf("%+v is not one line of the output", in)
			}
		}
	})
}
