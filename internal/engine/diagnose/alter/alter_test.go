package alter

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/testkit/kerftest"

	"pgregory.net/rapid"
)

// kernel has this body, which finds its input in %r0 and the address of its output in %rd0. Every instruction counts as having run.
func kernel(body string) *Launch {
	text := `.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 out, .param .u32 in) {
.reg .b32 %r<9>; .reg .b64 %rd<4>; .reg .pred %p;
ld.param.u64 %rd0, [out];
ld.param.u32 %r0, [in];
` + body + "\nret;\n}\n"
	module, err := ptx.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	l := &Launch{Text: text, Module: module, Kernel: module.Functions["k"], Profile: new(probe.Profile)}
	for i := range l.Kernel.Body {
		l.Profile.Steps = append(l.Profile.Steps, probe.Step{In: &l.Kernel.Body[i], Runs: 1})
	}
	l.Index()
	return l
}

func run(t interface{ Fatal(...any) }, text string, in uint32) (out [2]uint32) {
	dev := cpu.Open()
	module, err := dev.Load([]byte(text))
	if err != nil {
		t.Fatal(err, text)
	}
	k, _ := module.Kernel("k")
	memory, _ := dev.Alloc(8)
	args, data := [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(memory)), binary.LittleEndian.AppendUint32(nil, in)}, make([]byte, 8)
	if err := dev.Launch(&device.Launch{Kernel: k, Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{1, 1, 1}, Args: args}); err != nil {
		t.Fatal(err)
	}
	dev.Read(data, memory)
	binary.Decode(data, binary.LittleEndian, &out)
	return out
}

func TestQuotientAndRemainderAreExact(t *testing.T) {
	kerftest.Property(t, func(t *rapid.T) {
		dividend, divisor := rapid.Uint32Max(1<<31-1).Draw(t, "dividend"), rapid.Uint32Range(1, 1<<31-1).Draw(t, "divisor")
		e := NewEditor(kernel("mov.b32 %r1, 0;"))
		s := e.For(&e.Kernel.Body[2])
		s.Emit("st.global.v2.u32 [%%rd0], {%s, %s}", s.Quotient("%r0", divisor), s.Remainder("%r0", divisor))
		s.Replace(&e.Kernel.Body[2])
		change, _ := e.Finish()
		if got := run(t, change.Text(0), dividend); got != [2]uint32{dividend / divisor, dividend % divisor} {
			t.Fatal(got)
		}
	})
}

func TestShortenedChainsKeepTheirValues(t *testing.T) {
	kerftest.Property(t, func(t *rapid.T) {
		body, register := "mov.b32 %r1, 7;\nmov.b32 %r2, 1000;\n", rapid.IntRange(0, 2)
		for range 12 {
			body += fmt.Sprintf("add.s32 %%r%d, %%r%d, %%r%d;\n", register.Draw(t, "to"), register.Draw(t, "from"), register.Draw(t, "step"))
		}
		e := NewEditor(kernel(body + "xor.b32 %r0, %r0, %r2;\nst.global.v2.u32 [%rd0], {%r0, %r1};"))
		e.ShortenChains(e.At(&e.Kernel.Body[0]))
		change, _ := e.Finish()
		if got, want := run(t, change.Text(0), 3), run(t, e.Text, 3); got != want || strings.Count(change.Text(0), "\n") != strings.Count(e.Text, "\n") {
			t.Fatal(got, want, change.Text(0))
		}
	})
}

func TestWrongValuesMayNotEndALoopOrPlaceAStore(t *testing.T) {
	const spoilt = "add.u32 %r1, %r0, 1;\n"
	for body, want := range map[string]string{
		"st.global.u32 [%rd0], %r1;": "<nil> false",
		"setp.eq.u32 %p, %r1, 0;\n@%p bra END;\nst.global.u32 [%rd0], %r0;\nEND:":                                                "<nil> true",
		"mad.wide.u32 %rd1, %r1, 4, %rd0;\nld.global.u32 %r2, [%rd1];":                                                           "<nil> true",
		"mad.wide.u32 %rd1, %r1, 4, %rd0;\nst.global.u32 [%rd1], %r0;":                                                           "the changed values would decide where the kernel writes false",
		"mov.b32 %r2, 0;\nAGAIN:\nadd.u32 %r2, %r2, 1;\nsetp.ne.u32 %p, %r2, %r1;\n@%p bra AGAIN;":                               "the changed values would decide when a loop ends false",
		"setp.eq.u32 %p, %r1, 0;\n@%p bra ON;\nmov.b32 %r0, 9;\nON:\nsub.u32 %r0, %r0, 1;\nsetp.ne.u32 %p, %r0, 0;\n@%p bra ON;": "the changed values would decide when a loop ends true",
	} {
		e := NewEditor(kernel(spoilt + body))
		e.Spoil(&e.Kernel.Body[2])
		if change, err := e.Finish(); fmt.Sprint(err, " ", change.MustCount) != want {
			t.Errorf("%s\ngot %v, %v", body, err, change.MustCount)
		}
	}
}
