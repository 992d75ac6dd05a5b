// Package ptx parses PTX text and works out its control flow. It knows the
// grammar of an instruction, not the instruction set.
package ptx

import (
	"fmt"
	"slices"
	"strings"
)

// Module is one PTX file.
type Module struct {
	Version     string
	Target      string
	AddressSize int
	// Start is the offset in the text of what follows the version, the target and the address size.
	Start     int
	Files     map[int]string // by the number that a Loc uses
	Variables map[string]*Variable
	Functions map[string]*Function
}

// Function is a kernel or a device function.
type Function struct {
	Name             string
	Line             int
	Loc              *Loc // of its head; nil without line information
	DirectivesOffset int  // in the text, of the Directives or else the brace
	BraceOffset      int  // in the text, of the brace that opens its body
	End              int  // the offset after the brace that closes its body
	Entry            bool // a kernel
	Defined          bool // false where the module only declares it
	Params           []*Variable
	Returns          []*Variable
	// Directives holds the directives between the parameters and the body, such as "maxntid".
	Directives map[string][]int
	// Variables holds the declarations of the body's every scope.
	Variables []*Variable
	Body      []Instruction
}

// Variable is a declaration in any state space, registers included.
type Variable struct {
	Name   string
	Line   int
	Space  string // "reg", "global", "shared"…
	Type   string // "b32"
	Vector int    // 1, or the N of ".vN"
	Align  int64
	Size   int64 // bytes; 0 for an array of unknown length
	Count  int   // the N of "%r<N>"; otherwise 0
	Extern bool
	Init   []Initializer
}

// Initializer is the initial value of one element of a Variable.
type Initializer struct {
	Element int64
	Value   Operand // an Integer, a Float32, a Float64 or a Name
	Generic bool    // of a Name: its generic address
	Mask    uint64  // of a Name: if not 0, the one byte of the address to keep
}

// Instruction is a statement such as "@!%p1 ld.global.f32 %f1, [%rd1+4];".
type Instruction struct {
	Line      int      // in the PTX
	Offset    int      // of its first byte in the text
	End       int      // the offset after its semicolon
	Loc       *Loc     // nil without line information
	Guard     *Operand // nil if always executed
	Opcode    string   // "ld"
	Modifiers []string // "global", "f32"
	Operands  []Operand
}

// Name is the opcode with its modifiers.
func (in *Instruction) Name() string {
	return strings.Join(append([]string{in.Opcode}, in.Modifiers...), ".")
}

// Has reports whether the instruction has any of these modifiers.
func (in *Instruction) Has(modifiers ...string) bool {
	return slices.ContainsFunc(in.Modifiers, func(m string) bool { return slices.Contains(modifiers, m) })
}

// Is reports whether the opcode is one of these.
func (in *Instruction) Is(opcodes ...string) bool { return slices.Contains(opcodes, in.Opcode) }

// Loc is a place in the source that the PTX was compiled from.
type Loc struct {
	File, Line, Column int // Line is 0 for code that the compiler merged or invented
	InlinedAt          *Loc
}

// Kind says which fields of an Operand have meaning.
type Kind int

// The kinds of operand.
const (
	Name    Kind = iota // Name, Var, Index, Component, Negated; Value is an offset
	Integer             // Value
	Float32             // Value holds the bits
	Float64             // Value holds the bits
	Label               // Name; Index is the instruction in the Body that it stands before
	Targets             // Elements are the Labels of a .branchtargets list
	Address             // Elements are what stands between [ and ]
	Vector              // Elements are what stands between { and }
	List                // Elements are what stands between ( and )
	Pair                // Elements are the two sides of |
)

// Operand is an argument of an Instruction.
type Operand struct {
	Kind Kind
	Name string
	// Var is the declaration inside the function. It is nil for a name of the
	// module, a special register and the sink "_".
	Var       *Variable
	Index     int    // the 7 of %r7, where Var has a Count
	Component string // the "x" of %tid.x
	Negated   bool
	Value     uint64
	Elements  []Operand
}

// Error is a mistake in PTX text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("PTX line %d: %s", e.Line, e.Message) }

var typeSizes = map[string]int64{
	"pred": 1, "b8": 1, "u8": 1, "s8": 1,
	"b16": 2, "u16": 2, "s16": 2, "f16": 2, "bf16": 2,
	"b32": 4, "u32": 4, "s32": 4, "f32": 4, "f16x2": 4, "bf16x2": 4,
	"b64": 8, "u64": 8, "s64": 8, "f64": 8, "texref": 8, "samplerref": 8, "surfref": 8,
	"b128": 16,
}

// SizeOf is the size in bytes of a type such as "f32", and 0 for any other word.
func SizeOf(name string) int64 { return typeSizes[name] }

// ElementSize is the size in bytes of one element of the variable's Type.
func (v *Variable) ElementSize() int64 { return typeSizes[v.Type] }
