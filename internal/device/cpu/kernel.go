package cpu

import (
	"maps"
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/ptx"
)

// kernel is an entry point, lowered with everything that it can call.
type kernel struct {
	module    *module
	entry     *function
	functions map[*ptx.Function]*function
	unlowered []*function

	constants     []alu.Vec
	constantSlots map[uint64]slot
	parameters    layout
	shared        sharedLayout
	// sites maps a race.Access's site to its instruction. Site 0 is shared by all that are past race.MaxSite.
	sites   []*ptx.Instruction
	siteOf  map[*ptx.Loc]int
	targets writeTargets

	speculativeLoads         int
	callsPointers, syncsGrid bool
	// fenced is set if the code can order accesses without a barrier, and publishes if it can between clusters.
	fenced, publishes bool
	polls             bool // some loop waits for a volatile value
	productRegisters  int  // that wgmma uses, in all its functions
}

// layout places variables one after another.
type layout struct {
	offsets map[*ptx.Variable]int64
	size    int64
}

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

func (l *layout) place(v *ptx.Variable) int64 {
	if l.offsets == nil {
		l.offsets = map[*ptx.Variable]int64{}
	}
	offset := roundUp(l.size, v.Align)
	l.offsets[v], l.size = offset, offset+v.Size
	return offset
}

func (m *module) Kernel(name string) (device.Kernel, error) {
	if k := m.kernels[name]; k != nil {
		return k, nil
	}
	source := m.Functions[name]
	if source == nil || !source.Entry || !source.Defined {
		return nil, device.Errorf(device.Refused, "there is no kernel %s", name)
	}
	k := &kernel{
		module: m, functions: map[*ptx.Function]*function{}, constantSlots: map[uint64]slot{},
		shared: newSharedLayout(m.SharedVariables(source)), polls: pollsVolatile(m.Module, source),
		sites: []*ptx.Instruction{nil}, siteOf: map[*ptx.Loc]int{},
	}
	for _, v := range source.Params {
		k.parameters.place(v)
	}
	k.entry = k.function(source)
	if err := k.lowerAll(); err != nil {
		return nil, err
	}
	if err := k.checkLimits(); err != nil {
		return nil, err
	}
	m.kernels[name] = k
	return k, nil
}

func (k *kernel) name() string { return functionName(k.entry.source) }

// function returns the lowered form of source, which lowerAll fills in.
func (k *kernel) function(source *ptx.Function) *function {
	if k.functions[source] == nil {
		k.functions[source] = &function{source: source}
		k.unlowered = append(k.unlowered, k.functions[source])
	}
	return k.functions[source]
}

func (k *kernel) lowerAll() error {
	for i := 0; i < len(k.unlowered); i++ {
		if err := lower(k, k.unlowered[i]); err != nil {
			return err
		}
	}
	if k.callsPointers {
		// Another kernel may have stored a pointer to any function. One that is
		// refused is an error only if the call gets there.
		k.unlowered = nil
		for _, name := range slices.Sorted(maps.Keys(k.module.Functions)) {
			if source := k.module.Functions[name]; source.Defined && !source.Entry {
				k.function(source)
			}
		}
		for _, f := range k.unlowered {
			f.refusal = lower(k, f)
		}
	}
	return nil
}

func (k *kernel) checkLimits() error {
	for _, limit := range []struct {
		what       string
		used, most int64
	}{
		{"static shared memory", k.shared.size, staticSharedBytes},
		{"parameters", k.parameters.size, parameterBytes},
		{"local memory", k.entry.locals.size, localBytesPerThread},
	} {
		if limit.used > limit.most {
			return device.Errorf(device.Refused, "%s has %d bytes of %s, and the limit is %d", k.name(), limit.used, limit.what, limit.most)
		}
	}
	return nil
}

// constant returns a register that holds value in every lane.
func (k *kernel) constant(value uint64) slot {
	s, ok := k.constantSlots[value]
	if !ok {
		s = ^slot(len(k.constants))
		k.constantSlots[value] = s
		k.constants = append(k.constants, alu.Vec{})
		broadcast(&k.constants[^s], value)
	}
	return s
}

func (k *kernel) site(in *ptx.Instruction) race.Access {
	// An unrolled loop has many instructions for one line.
	site := k.siteOf[in.Loc]
	if (site == 0 || in.Loc == nil) && len(k.sites) <= race.MaxSite {
		site, k.sites = len(k.sites), append(k.sites, in)
		k.siteOf[in.Loc] = site
	}
	return race.At(site)
}

func (k *kernel) card() device.Info { return k.module.memory.card }

// registers is 0 unless the PTX came with ptxas's count.
func (k *kernel) registers() int { return k.module.registers[k.entry.source.Name] }

func (k *kernel) Resources() device.Resources {
	r := device.Resources{Registers: k.registers(), SharedBytes: int(k.shared.size)}
	r.MaxThreads = min(k.card().ThreadsPerBlock, device.WarpsByRegisters(r.Registers)*alu.Lanes)
	for _, v := range k.entry.source.Variables {
		if v.Space == "local" {
			r.LocalBytes += int(v.Size)
		}
	}
	for _, directive := range []string{"maxntid", "reqntid"} {
		if sizes, ok := k.entry.source.Directives[directive]; ok {
			r.MaxThreads = min(r.MaxThreads, dimensions(sizes).Count())
		}
	}
	return r
}

func dimensions(sizes []int) device.Dim3 {
	d := device.Dim3{1, 1, 1}
	copy(d[:], sizes)
	return d
}

func (k *kernel) BlocksPerSM(l *device.Launch) (int, error) {
	if err := k.checkBlock(l); err != nil {
		return 0, err
	}
	card := k.card()
	warps := min(card.ThreadsPerSM/alu.Lanes, device.WarpsByRegisters(k.registers()))
	return min(card.BlocksPerSM(), warps/((l.Block.Count()+alu.Lanes-1)/alu.Lanes), card.BlocksByShared(int(k.shared.size)+l.SharedBytes)), nil
}
