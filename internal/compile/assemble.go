package compile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/device/nvidia/jitlink"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
)

// tooNew matches the refusal of a .version, which often says only which toolkit made the file.
var tooNew = lazy.Regexp(`Unsupported \.version [\d.]+; current version is '([\d.]+)'`)

func runAssembler(r *request) (*output, error) {
	linker, err := jitlink.Open(r.Path)
	if err != nil {
		return nil, err
	}
	text := alignSharedArrays([]byte(r.Program.Source))
	image, log := linker.Assemble(r.Program.Name, text, r.Program.Options)
	if newest := tooNew().FindStringSubmatch(log); image == nil && newest != nil {
		var was string
		text, was = ptx.WithVersion(text, newest[1])
		image, log = linker.Assemble(r.Program.Name, text, r.Program.Options)
		if image == nil {
			log = fmt.Sprintf("%s\nthe file has .version %s, and this toolkit knows PTX only up to %s", strings.TrimSpace(log), was, newest[1])
		}
	}
	if padded := alignDynamicShared(text, image); padded != nil {
		image, log = linker.Assemble(r.Program.Name, padded, r.Program.Options)
	}
	return &output{OK: image != nil, Log: log, PTX: text, Cubin: image}, nil
}

var sharedArray = lazy.Regexp(`(\.shared\s+\.align\s+)[1248](\s+\.b8\s+[\w$]+\[(\d+)\])`)

// alignSharedArrays declares the alignment that arrays get when ptxas lays out a whole program.
// nvJitLink has it compile before the addresses are known, and it would then merge no neighbouring accesses.
func alignSharedArrays(text []byte) []byte {
	return sharedArray().ReplaceAllFunc(text, func(declaration []byte) []byte {
		if bytes, _ := strconv.Atoi(string(sharedArray().FindSubmatch(declaration)[3])); bytes%linkedAlignment != 0 {
			return declaration
		}
		return sharedArray().ReplaceAll(declaration, []byte("${1}16${2}"))
	})
}

// linkedAlignment is all that nvJitLink gives dynamic shared memory, whatever the PTX asks for. TMA and wgmma need more.
const linkedAlignment = 16

// padding is static shared memory, with a store that never runs and that ptxas cannot rule out. It adds no line.
const padding = ".shared .align 16 .b8 kerf_padding[%d]; { .reg .pred %%never; .reg .b32 %%sms; " +
	"mov.u32 %%sms, %%nsmid; setp.eq.u32 %%never, %%sms, 0; @%%never st.volatile.shared.u32 [kerf_padding], %%sms; } "

// alignDynamicShared returns the text with each kernel's static shared memory padded to where
// its dynamic part must start, or nil if the image is right as it is.
func alignDynamicShared(text, image []byte) (padded []byte) {
	module, err := ptx.Parse(text)
	if err != nil {
		return nil
	}
	file, err := cubin.Open(image)
	if err != nil {
		return nil
	}
	lastFirst := slices.SortedFunc(maps.Values(module.Functions), func(a, b *ptx.Function) int { return cmp.Compare(b.BraceOffset, a.BraceOffset) })
	for _, f := range lastFirst {
		section := file.Section(".nv.shared." + f.Name)
		if section == nil || !f.Entry {
			continue
		}
		align := int64(linkedAlignment)
		for _, v := range module.DynamicShared(f) {
			align = max(align, v.Align)
		}
		if short := -int64(section.Size) & (align - 1) &^ (linkedAlignment - 1); short > 0 {
			text = slices.Concat(text[:f.BraceOffset+1], fmt.Appendf(nil, padding, short), text[f.BraceOffset+1:])
			padded = text
		}
	}
	return padded
}
