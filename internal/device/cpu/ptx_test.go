package cpu_test

import (
	"os"
	"regexp"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/testkit/kerftest"
)

func TestHandwrittenPTX(t *testing.T) {
	r := load(t, []byte(readSource(t, "handwritten.ptx")))
	must(t, r.run("mix", 1, 32))
	r.expect(t, 32, func(i int) int { return (11+i/16*4)*8 + i%2*9 + 129 })
	expectError(t, r.run("mix", 1, 16), device.Refused, "the kernel requires (32, 1, 1)")
}

// oneLine returns a kernel "k" with a statement on line 7.
func oneLine(statement string) []byte {
	return []byte(".version 8.0\n.target sm_90\n.address_size 64\n.func f(.param .b32 a) {}\n" +
		".entry k(.param .u64 out, .param .u64 in) {\n.reg .b32 %r<4>; .reg .b64 %d; .reg .pred %p;\n" + statement + "\n}")
}

func TestVectorRegistersAndOffsetsOutsideBrackets(t *testing.T) {
	for statement, want := range map[string]int{
		"mov.b32 %r1, 6; add.s32 %r0, %r1+1, %r1+-2;":                                                          11,
		"mov.b32 %r1, -1; cvt.u64.u32 %d, %r1+3; shr.u64 %d, %d, 1; cvt.u32.u64 %r0, %d;":                      1,
		".reg .v2 .b32 v; mov.v2.b32 v, {7, 8}; mov.v2.b32 v, {v.y, v.x}; sub.s32 %r0, v.x, v.y;":              1,
		".reg .v4 .u32 v, w; mov.v4.u32 v, {1, 2, 3, 4}; mov.v4.u32 w, v; mov.v4.u32 {_, _, %r0, _}, w;":       3,
		".reg .v2 .b16 v; mov.b32 v, 0x50002; mov.b32 %r0, {v.y, v.x}; mov.b32 %r1, v; sub.s32 %r0, %r1, %r0;": 0x2FFFD,
	} {
		r := load(t, oneLine(statement+" ld.param.u64 %d, [out]; st.global.b32 [%d], %r0;"))
		must(t, r.run("k", 1, 1))
		r.expect(t, 1, func(int) int { return want })
	}
}

var mistakes = map[string]string{
	"addd.s32 %r1, %r2, %r3;":                   "addd is not a PTX instruction",
	"add.s32 %r1, %r2;":                         "add.s32 takes 3 operands, not 2",
	"add.s32 %r1, %r2, %r4;":                    "%r4 is not a declared register",
	"add.s32 %r4, %r2, 1;":                      "%r4 is not a declared register",
	"add.s32 1, %r2, %r3;":                      "add.s32 needs a register here",
	"add.s32 %r1, %r2, [%d];":                   "add.s32 needs a register or a number here",
	"add.s32 %r1, %r2, %p;":                     "%p is a predicate",
	"@%r1 ret;":                                 "%r1 is not a predicate",
	"mov.u64 %d, nowhere;":                      "nowhere is not declared",
	"ld.global.u32 %r1, %d;":                    "ld.global.u32 needs an address in brackets",
	"ld.global.v4.u32 {%r1, %r2}, [%d];":        "ld.global.v4.u32 needs a vector of 4 here, not of 2",
	"ld.param.u64 %d, [in+4];":                  "ld.param.u64 goes outside in, which has 8 bytes",
	"call f, (%r1, %r2);":                       "f takes 1 arguments",
	"call g;":                                   "g is not a function",
	"cp.async.ca.shared.global [%r1], [%d], 3;": "cp.async copies 4, 8 or 16 bytes",
}

func TestMistakesInPTX(t *testing.T) {
	for statement, message := range mistakes {
		expectError(t, load(t, oneLine(statement)).run("k", 1, 1), device.Refused, "PTX line 7: "+message)
	}
	expectError(t, load(t, oneLine("add.s32.wide %r1, %r2, %r3;")).run("k", 1, 1), device.Unsupported, "PTX line 7", "add.s32.wide")
	expectError(t, load(t, oneLine("st.u32 [8], 1;")).run("k", 1, 1), device.Fault, "PTX line 7: illegal address")
	expectError(t, load(t, oneLine("st.param.u32 [in], 1;")).run("k", 1, 1), device.Fault, "read-only")
}

// FuzzLowering takes PTX as far as a launch would, which itself might never end.
func FuzzLowering(f *testing.F) {
	handwritten, err := os.ReadFile("testdata/handwritten.ptx")
	must(f, err)
	f.Add(handwritten)
	f.Add(kerftest.PTX(f, `__global__ void k(int* p) { __shared__ int s; s = *p; __syncthreads(); printf("%d", __any_sync(~0, atomicAdd(p, s))); }`))
	for statement := range mistakes {
		f.Add(oneLine(statement))
	}
	for _, statement := range []string{
		"mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r0, %r1}, {%r2}, {%r3}, {%r0, %r1};",
		"wmma.load.a.sync.aligned.row.m16n16k16.s8 {%r0, %r1}, [%d], 16; ldmatrix.sync.aligned.m8n8.x1.b16 {%r0}, [%d];",
		"bar.red.popc.u32 %r0, 0, 32, !%p; shfl.sync.up.b32 %r0|%p, %r1, 1, 0, -1; mbarrier.arrive.b64 %d, [%d], 1;",
		"mov.b64 {%r0, _}, %d; setp.lt.and.s32 %p|_, %r0, 1, !%p; cvt.rn.f16x2.f32 %r0, %r1, 1.5; madc.hi.cc.u32 %r0, 1, 2, 3;",
	} {
		f.Add(oneLine(statement))
	}
	entries := regexp.MustCompile(`\.entry\s+(\w+)`)
	f.Fuzz(func(t *testing.T, text []byte) {
		d := cpu.Open()
		defer func() { must(t, d.Close()) }()
		module, err := d.Load(text)
		if entry := entries.FindSubmatch(text); err == nil && entry != nil {
			_, err = module.Kernel(string(entry[1]))
		}
		if err != nil && !device.Is(err, device.Refused) && !device.Is(err, device.Unsupported) && !device.Is(err, device.OutOfMemory) {
			t.Fatal(err)
		}
	})
}
