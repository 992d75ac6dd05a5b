package cpu

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"kerf/internal/base/minifloat"
	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// module makes its kernels and variables on first use: the toolkit's headers
// define thousands of variables, and one refused kernel must not stop the others.
type module struct {
	*ptx.Module
	memory    *memory
	kernels   map[string]*kernel
	registers map[string]int // by kernel, where they are known
	variables map[*ptx.Variable]*allocation
	pointees  []*ptx.Function // by function pointer
}

func (e *emulator) Load(image []byte) (device.Module, error) {
	for _, magic := range []string{"\x7fELF", "\x50\xed\x55\xba"} {
		if bytes.HasPrefix(image, []byte(magic)) {
			return nil, device.Errorf(device.Unsupported, "the emulator does not support cubins; give it CUDA C++ or PTX, or run this on a GPU")
		}
	}
	parsed, err := ptx.Parse(image)
	if err != nil {
		return nil, device.Errorf(device.Refused, "%v", err)
	}
	if parsed.AddressSize != 64 {
		return nil, device.Errorf(device.Unsupported, "the emulator does not support %d-bit addresses; the PTX needs .address_size 64", parsed.AddressSize)
	}
	return &module{Module: parsed, registers: ptx.RegisterCounts(image), memory: &e.memory, kernels: map[string]*kernel{}, variables: map[*ptx.Variable]*allocation{}}, nil
}

func (m *module) Unload() (err error) {
	for _, a := range m.variables {
		err = errors.Join(err, m.memory.Free(device.Ptr(a.start)))
	}
	clear(m.variables)
	m.memory.heap.releaseAll(m)
	return err
}

func inGlobalMemory(v *ptx.Variable) bool { return v.Space == "global" || v.Space == "const" }

func (m *module) Variable(name string) (device.Ptr, int64, error) {
	v := m.Variables[name]
	if v == nil || !inGlobalMemory(v) {
		return 0, 0, device.Errorf(device.Refused, "there is no __device__ or __constant__ variable %s", name)
	}
	address, err := m.variableAddress(v)
	return device.Ptr(address), v.Size, err
}

func (m *module) ListVariables() (variables []device.Variable, _ error) {
	for v, a := range m.variables {
		if !a.readOnly && !ptx.IsCompilerConstant(v.Name) {
			variables = append(variables, device.Variable{Name: v.Name, At: device.Ptr(a.start), Bytes: v.Size})
		}
	}
	slices.SortFunc(variables, func(a, b device.Variable) int { return cmp.Compare(a.Name, b.Name) })
	return variables, nil
}

// variableAddress returns a generic address, for constant memory too. It allocates the variable on first use.
func (m *module) variableAddress(v *ptx.Variable) (uint64, error) {
	if a := m.variables[v]; a != nil {
		return a.start, nil
	}
	if v.Extern {
		return 0, device.Errorf(device.Refused, "PTX line %d: %s is declared but never defined", v.Line, v.Name)
	}
	a, err := m.memory.allocate(v.Size)
	if err != nil {
		return 0, err
	}
	a.name, a.readOnly, a.isVariable = ptx.SourceName(v.Name), v.Space == "const", true
	m.variables[v] = a
	size := v.ElementSize()
	for _, initial := range v.Init {
		value, err := m.initialValue(v, initial)
		if err != nil {
			delete(m.variables, v)
			return 0, errors.Join(err, m.memory.Free(device.Ptr(a.start)))
		}
		copy(a.data[initial.Element*size:][:size], binary.LittleEndian.AppendUint64(nil, value))
	}
	return a.start, nil
}

func (m *module) initialValue(v *ptx.Variable, initial ptx.Initializer) (address uint64, err error) {
	if initial.Value.Kind != ptx.Name {
		return immediate(&initial.Value, alu.TypeNamed(v.Type)), nil
	}
	name := initial.Value.Name
	if f := m.Functions[name]; f != nil {
		address = m.functionAddress(f)
	} else if target := m.Variables[name]; target != nil && inGlobalMemory(target) {
		address, err = m.variableAddress(target)
	} else {
		err = device.Errorf(device.Refused, "PTX line %d: %s starts as the address of %s, which is not in global or constant memory", v.Line, v.Name, name)
	}
	return (address + initial.Value.Value) >> (bits.TrailingZeros64(initial.Mask) % 64), err
}

func (m *module) functionAddress(f *ptx.Function) uint64 {
	if !slices.Contains(m.pointees, f) {
		m.pointees = append(m.pointees, f)
	}
	return functionWindow + 16*uint64(slices.Index(m.pointees, f))
}

// immediate returns the bits of a literal, rounded if it is an f64 and t is narrower.
func immediate(o *ptx.Operand, t alu.Type) uint64 {
	switch {
	case t.Kind == alu.Predicate && o.Value != 0:
		return allLanes
	case t.Kind == alu.Float && !t.Packed && o.Kind == ptx.Float64:
		return t.Round(math.Float64frombits(o.Value), minifloat.NearestEven)
	}
	return o.Value
}
