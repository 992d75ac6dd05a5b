package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"kerf/internal/base/minifloat"
	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
)

// groupForm is one form of wgmma.
type groupForm struct {
	n           int
	d, a, b     string
	inRegisters bool   // A
	extra       string // the operands after scale-d
	saturates   bool
}

func (f groupForm) instruction() string {
	k, suffix, saturation := 256, ".and.popc", ""
	if f.a != "b1" {
		k, suffix = 256/int(alu.TypeNamed(f.a).Bits), ""
	}
	if f.saturates {
		saturation = ".satfinite"
	}
	return fmt.Sprintf("wgmma.mma_async.sync.aligned.m64n%dk%d%s.%s.%s.%s%s", f.n, k, saturation, f.d, f.a, f.b, suffix)
}

func (f groupForm) registers() int { return f.n / 2 * int(alu.TypeNamed(f.d).Bits) / 32 }

// The input has the content of shared memory, then 4 words of A and up to 128 of D for each thread, then a header for each block.
const (
	groupThreads     = 128
	groupSharedBytes = 40 << 10
	registersAt      = groupSharedBytes
	accumulatorsAt   = registersAt + 4*4*groupThreads
	headersAt        = accumulatorsAt + 4*128*groupThreads
)

type groupHeader struct{ A, B, Adds uint64 }

func (f groupForm) kernel(name string) string {
	var loads, stores, accumulators []string
	for i := range f.registers() {
		loads = append(loads, fmt.Sprintf("ld.global.b32 d%d, [mine+%d];", i, accumulatorsAt+4*groupThreads*i))
		stores = append(stores, fmt.Sprintf("st.global.b32 [to+%d], d%d;", 4*groupThreads*i, i))
		accumulators = append(accumulators, fmt.Sprint("d", i))
	}
	for i := range 4 {
		loads = append(loads, fmt.Sprintf("ld.global.b32 a%d, [mine+%d];", i, registersAt+4*groupThreads*i))
	}
	a := "left"
	if f.inRegisters {
		a = "{a0, a1, a2, a3}"
	}
	return fmt.Sprintf(`
.visible .entry %s(.param .u64 out, .param .u64 in) {
	.reg .b32 d<128>, a<4>, thread, block, at, word, base; .reg .b64 to, from, mine, header, left, right, wide; .reg .pred more, adds;
	ld.param.u64 to, [out]; ld.param.u64 from, [in]; mov.u32 thread, %%tid.x; mov.u32 block, %%ctaid.x; mov.u32 base, tile;
	shl.b32 at, thread, 2; mad.wide.u32 mine, thread, 4, from; mad.wide.u32 to, thread, 4, to; mad.wide.u32 to, block, %d, to;
fill:
	mad.wide.u32 wide, at, 1, from; ld.global.b32 word, [wide]; add.u32 thread, base, at; st.shared.b32 [thread], word;
	add.u32 at, at, %d; setp.lt.u32 more, at, %d; @more bra fill;
	fence.proxy.async; bar.sync 0;
	mad.wide.u32 header, block, 24, from; bfe.u32 base, base, 4, 14;
	ld.global.b64 left, [header+%d]; ld.global.b64 right, [header+%[5]d+8]; ld.global.b64 wide, [header+%[5]d+16]; setp.ne.u64 adds, wide, 0;
	mad.wide.u32 left, base, 1, left; mad.wide.u32 right, base, 1, right;
	%s
	wgmma.fence.sync.aligned;
	%s {%s}, %s, right, adds%s;
	wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
	%s
}`, name, 4*groupThreads*f.registers(), 4*groupThreads, groupSharedBytes, headersAt,
		strings.Join(loads, " "), f.instruction(), strings.Join(accumulators, ", "), a, f.extra, strings.Join(stores, " "))
}

func descriptor(start, leading, stride, baseOffset, swizzle uint64) uint64 {
	return start>>4 | leading>>4<<16 | stride>>4<<32 | baseOffset<<49 | swizzle<<62
}

// layouts has each swizzle, with starts inside a line of it, and with a base offset.
func layouts() (headers []groupHeader) {
	for swizzle := range uint64(4) {
		headers = append(headers,
			groupHeader{descriptor(0, 2048, 1024, 0, swizzle), descriptor(4096, 128, 1024, 0, swizzle), 1},
			groupHeader{descriptor(1024+32*(swizzle&1), 4096, 256, 0, swizzle), descriptor(2048+96*(swizzle/2&^swizzle), 1024, 512, 0, 3-swizzle), swizzle & 1},
			groupHeader{descriptor(384, 1024, 2048, 0, swizzle), descriptor(640, 2048, 1024, 5, swizzle), 1})
	}
	return headers
}

// values returns elements of a type. Those of kind "any" have random bits.
func values(r *rand.Rand, name, kind string, bytes int) (data []byte) {
	t := alu.TypeNamed(name)
	for len(data) < bytes {
		bits, size := r.Uint64(), 8
		if t.Kind == alu.Float && kind != "any" {
			value := r.NormFloat64()
			if kind == "tiny" {
				value = math.Ldexp(value, t.Format.MinExponent()+r.IntN(6)-3)
			}
			bits, size = t.Round(value, minifloat.NearestEven), t.Bytes()
			if name == "tf32" {
				bits |= r.Uint64N(1 << 13)
			}
		}
		data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+size]
	}
	return data
}

func (f groupForm) testCase(kernel, kind string, headers []groupHeader) testCase {
	r := rand.New(rand.NewPCG(5, uint64(f.n)))
	input := append(values(r, f.a, kind, accumulatorsAt), values(r, f.d, kind, headersAt-accumulatorsAt)...)
	if f.saturates {
		for at := accumulatorsAt; at < headersAt; at += 4 {
			binary.LittleEndian.PutUint32(input[at:], 1<<31+r.Uint32N(1<<17)-1<<16)
		}
	}
	input, _ = binary.Append(input, binary.LittleEndian, headers)
	place, blockBytes := map[bool]string{false: "shared", true: "registers"}[f.inRegisters], 4*groupThreads*f.registers()
	return testCase{
		name: fmt.Sprintf("%s%s, A in %s, %s values", f.instruction(), f.extra, place, kind), kernel: kernel, input: input, outputBytes: blockBytes * len(headers),
		launch: device.Launch{Grid: device.Dim3{len(headers), 1, 1}, Block: device.Dim3{groupThreads, 1, 1}, Carveout: device.DriverCarveout},
		describe: func(output []byte, offset int) string {
			return fmt.Sprintf("%#x in register %d of thread %d, with %x",
				binary.LittleEndian.Uint32(output[offset&^3:]), offset%blockBytes/4/groupThreads, offset/4%groupThreads, headers[offset/blockBytes])
		},
	}
}

// groupForms has every combination of types at one width, and every width with one of them.
func groupForms() (byType, byWidth []groupForm) {
	for _, types := range strings.Split("f32 f16 f16,f16 f16 f16,f32 bf16 bf16,f32 tf32 tf32,f32 e4m3 e4m3,f32 e4m3 e5m2,f32 e5m2 e4m3,f32 e5m2 e5m2,"+
		"f16 e4m3 e4m3,f16 e4m3 e5m2,f16 e5m2 e4m3,f16 e5m2 e5m2,s32 s8 s8,s32 s8 u8,s32 u8 s8,s32 u8 u8,s32 b1 b1", ",") {
		names := strings.Fields(types)
		for _, inRegisters := range []bool{false, true} {
			f := groupForm{n: 32, d: names[0], a: names[1], b: names[2], inRegisters: inRegisters}
			extras := []string{", 1, 1", ", -1, 1", ", -1, -1"}
			switch {
			case f.d == "s32":
				extras = []string{""}
			case strings.HasSuffix(f.a, "f16") && inRegisters:
				extras = []string{", 1, 1, 0", ", 1, -1, 1"}
			case strings.HasSuffix(f.a, "f16"):
				extras = []string{", 1, 1, 0, 0", ", -1, 1, 1, 0", ", 1, -1, 0, 1", ", -1, -1, 1, 1"}
			}
			for _, f.extra = range extras {
				byType = append(byType, f)
			}
			if f.d == "s32" && f.a != "b1" {
				f.saturates = true
				byType = append(byType, f)
			}
		}
	}
	for n := 8; n <= 256; n += 8 {
		f := byType[n*7%len(byType)]
		if f.d == "s32" && n > 24 && n%16 != 0 {
			f = byType[0]
		}
		f.n = n
		byWidth = append(byWidth, f)
	}
	return byType, append(byWidth, groupForm{n: 256, d: "f32", a: "bf16", b: "bf16", extra: ", 1, 1, 1, 1"})
}

func TestGroupProducts(t *testing.T) {
	image := fmt.Sprintf(".version 8.4\n.target sm_90a\n.address_size 64\n.shared .align 1024 .b8 tile[%d];\n", groupSharedBytes)
	var cases []testCase
	add := func(f groupForm, headers []groupHeader, kinds ...string) {
		kernel := fmt.Sprint("form", len(cases))
		image += f.kernel(kernel)
		for _, kind := range kinds {
			if kind == "any" || f.d != "s32" {
				cases = append(cases, f.testCase(kernel, kind, headers))
			}
		}
	}
	byType, byWidth := groupForms()
	for _, f := range byType {
		add(f, layouts(), "normal", "any", "tiny")
	}
	for _, f := range byWidth {
		if f.n != byType[0].n {
			add(f, layouts()[f.n/8%4*3:][:1], "normal", "any")
		}
	}
	conform(t, "products", []byte(image), cases)
}
