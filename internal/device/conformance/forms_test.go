package conformance

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
)

func TestExactForms(t *testing.T) {
	image, cases := assemble(exactForms(t))
	conform(t, "forms", image, cases)
}

func exactForms(t *testing.T) (forms []form) {
	table, err := os.ReadFile("testdata/forms.txt")
	must(t, err)
	for line := range strings.Lines(string(table)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			forms = append(forms, parseForms(line)...)
		}
	}
	return forms
}

// form is a few instructions that each thread runs on operands of its own.
type form struct {
	code     string
	result   operand
	operands []operand
}

// operand is a register, or if count is not 0 a vector of them.
type operand struct {
	kind  string
	count int
}

var alternatives = regexp.MustCompile(`<([^>]*)>`)

func expand(pattern string) (all []string) {
	at := alternatives.FindStringSubmatchIndex(pattern)
	if at == nil {
		return []string{pattern}
	}
	for choice := range strings.SplitSeq(pattern[at[2]:at[3]], ",") {
		all = append(all, expand(pattern[:at[0]]+choice+pattern[at[1]:])...)
	}
	return all
}

// parseForms reads a line of forms.txt.
func parseForms(line string) (forms []form) {
	signature, pattern, _ := strings.Cut(line, " : ")
	for _, code := range expand(pattern) {
		types := slices.DeleteFunc(strings.Split(strings.Fields(code)[0], "."), func(s string) bool { return alu.TypeNamed(s).Kind == 0 })
		types = append(types, "b32")[:max(len(types), 1)] // elect has none
		last := types[len(types)-1]
		wide := last[:1] + strconv.Itoa(2*int(alu.TypeNamed(last).Bits))
		var all []operand
		for _, field := range strings.Fields(strings.NewReplacer("T", last, "D", types[0], "W", wide, "=", "").Replace(signature)) {
			if count, kind, isVector := strings.Cut(field, "*"); isVector {
				all = append(all, operand{kind, int(count[0] - '0')})
			} else {
				all = append(all, operand{kind: field})
			}
		}
		forms = append(forms, form{strings.ReplaceAll(code, ".T ", "."+last+" "), all[0], all[1:]})
	}
	return forms
}

// bytes is the size of one register of o.
func (o operand) bytes() int {
	if t := alu.TypeNamed(o.kind); t.Kind != 0 {
		return max(2, t.Bytes())
	}
	return 4
}

// declare returns the declaration of o's registers, their names, and o as an operand.
func (o operand) declare(name string) (declaration string, registers []string, text string) {
	for i := range max(o.count, 1) {
		registers = append(registers, fmt.Sprintf("%%%s%d", name, i))
	}
	kind := fmt.Sprintf("b%d", 8*o.bytes())
	if o.kind == "pred" {
		kind = o.kind
	}
	declaration = fmt.Sprintf(".reg .%s %s;\n", kind, strings.Join(registers, ", "))
	if o.count == 0 {
		return declaration, registers, registers[0]
	}
	return declaration, registers, "{" + strings.Join(registers, ", ") + "}"
}

const (
	threadsPerBlock = 128
	outputRow       = 32 // bytes for each thread; its inputs take 8 for each register

	kernelStart = `.visible .entry %s(.param .u64 out, .param .u64 in) {
.shared .align 16 .b8 cells[2048];
.reg .b64 %%out, %%in; .reg .b32 %%cell, %%row, %%lane; .reg .b16 %%flag; .reg .pred %%p;
mov.u32 %%lane, %%tid.x; mov.u32 %%row, %%ctaid.x; mad.lo.u32 %%row, %%row, 128, %%lane;
mov.u32 %%cell, cells; mad.lo.u32 %%cell, %%lane, 16, %%cell;
ld.param.u64 %%out, [out]; mad.wide.u32 %%out, %%row, 32, %%out;
ld.param.u64 %%in, [in]; mad.wide.u32 %%in, %%row, %d, %%in;
`
)

func (f *form) kernel(name string, columns int) string {
	var text strings.Builder
	fmt.Fprintf(&text, kernelStart, name, 8*columns)
	code, offset := f.code, 0
	for i, o := range f.operands {
		declaration, registers, spelled := o.declare("abce"[i : i+1])
		code = strings.ReplaceAll(code, "$"+"abce"[i:i+1], spelled)
		text.WriteString(declaration)
		for _, register := range registers {
			if o.kind == "pred" {
				fmt.Fprintf(&text, "ld.global.b16 %%flag, [%%in+%d]; setp.ne.b16 %s, %%flag, 0;\n", offset, register)
			} else {
				fmt.Fprintf(&text, "ld.global.b%d %s, [%%in+%d];\n", 8*o.bytes(), register, offset)
			}
			offset += 8
		}
	}
	declaration, registers, spelled := f.result.declare("d")
	fmt.Fprintf(&text, "%s%s\n", declaration, strings.ReplaceAll(code, "$d", spelled))
	for i, register := range registers {
		if f.result.kind == "pred" {
			fmt.Fprintf(&text, "selp.b16 %%flag, 1, 0, %s;\n", register)
			register = "%flag"
		}
		fmt.Fprintf(&text, "st.global.b%d [%%out+%d], %s;\n", 8*f.result.bytes(), 8*i, register)
	}
	return text.String() + "}\n"
}

func words(bytes []byte) (all []uint64) {
	for word := range slices.Chunk(bytes, 8) {
		all = append(all, binary.LittleEndian.Uint64(word))
	}
	return all
}

// assemble returns a module with a kernel for each form.
func assemble(forms []form) (image []byte, cases []testCase) {
	image = []byte(".version 8.7\n.target sm_90\n.address_size 64\n")
	tables, uses := map[string]inputTable{}, map[string]int{}
	for i, f := range forms {
		signature := fmt.Sprint(f.operands)
		if tables[signature].rows == 0 {
			tables[signature] = newInputTable(f.operands)
		}
		table, kernel := tables[signature], "form"+strconv.Itoa(i)
		image = append(image, f.kernel(kernel, table.columns)...)
		name := strings.NewReplacer("$", "", ", ", ",").Replace(f.code)
		uses[name]++
		if uses[name] > 1 {
			name += fmt.Sprintf(" (%d)", uses[name])
		}
		cases = append(cases, testCase{
			name: name, kernel: kernel,
			launch: device.Launch{
				Grid: device.Dim3{table.rows / threadsPerBlock, 1, 1}, Block: device.Dim3{threadsPerBlock, 1, 1},
				Carveout: device.DriverCarveout,
			},
			input: table.bytes, outputBytes: table.rows * outputRow,
			describe: func(output []byte, offset int) string {
				row := offset / outputRow
				results := words(output[row*outputRow:][:8*max(f.result.count, 1)])
				return fmt.Sprintf("row %d: %#x gives %#x", row, words(table.bytes[8*row*table.columns:][:8*table.columns]), results)
			},
		})
	}
	return image, cases
}
