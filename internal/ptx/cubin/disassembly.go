package cubin

import (
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
)

// Disassembled is a machine instruction as nvdisasm spells it.
type Disassembled struct {
	Offset  string // in its section, in hexadecimal
	Text    string
	PTXLine int // 0 without line tables
}

// DisassemblerOptions has nvdisasm print these functions for ReadDisassembly. It is nil if the file has none of them.
func (f *File) DisassemblerOptions(functions []string) []string {
	var indexes []string
	for i, symbol := range f.Symbols {
		if slices.Contains(functions, symbol.Name) && f.Section(".text."+symbol.Name) != nil {
			indexes = append(indexes, strconv.Itoa(i+1)) // Go's reader leaves out the null symbol
		}
	}
	if indexes == nil {
		return nil
	}
	return []string{"--print-code", "--print-line-info-ptx", "--cuda-function-index", strings.Join(indexes, ",")}
}

var (
	instructionLine = lazy.Regexp(`^/\*([0-9a-f]+)\*/\s+(.*?)\s*;`)
	ptxLineComment  = lazy.Regexp(`^//## File .*, line (\d+)`)
	labelOperand    = lazy.Regexp("`\\(([^()]+)\\)")
)

// localLabel starts the labels that are not functions.
const localLabel = ".L"

// ReadDisassembly gives the instructions in nvdisasm's output, with offsets in place of labels, and without the padding after a function.
func ReadDisassembly(output string) (code []Disassembled) {
	offsets := map[string]string{}
	callLines := map[string]int{} // the PTX line that first names each function
	var labels []string           // that wait for their instruction
	ptxLine := 0
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if match := ptxLineComment().FindStringSubmatch(line); match != nil {
			ptxLine, _ = strconv.Atoi(match[1])
		} else if label, isLabel := strings.CutSuffix(line, ":"); isLabel && strings.HasPrefix(label, localLabel) {
			labels = append(labels, label)
		} else if called, known := callLines[label]; isLabel && known {
			ptxLine = called // ptxas's own routines, such as the slow path of a division, have no lines
		} else if match := instructionLine().FindStringSubmatch(line); match != nil {
			for _, label := range labels {
				offsets[label] = match[1]
			}
			labels = nil
			code = append(code, Disassembled{match[1], strings.Join(strings.Fields(match[2]), " "), ptxLine})
			if target := labelOperand().FindStringSubmatch(line); target != nil && callLines[target[1]] == 0 {
				callLines[target[1]] = ptxLine
			}
		}
	}
	for i := range code {
		code[i].Text = labelOperand().ReplaceAllStringFunc(code[i].Text, func(operand string) string {
			name := strings.Trim(operand, "`()")
			if offset, known := offsets[name]; known {
				return "0x" + offset
			}
			return name
		})
	}
	return withoutPadding(code)
}

// withoutPadding drops each branch to itself, which ends a section's code, and the NOPs after it.
func withoutPadding(code []Disassembled) []Disassembled {
	padding := false
	return slices.DeleteFunc(code, func(in Disassembled) bool {
		padding = in.Text == "BRA 0x"+in.Offset || padding && in.Text == "NOP"
		return padding
	})
}
