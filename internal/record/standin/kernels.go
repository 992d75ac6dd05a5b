package standin

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"kerf/internal/base/lazy"
	"kerf/internal/device"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
	"kerf/internal/record"
	"kerf/internal/record/remote"

	"github.com/ianlancetaylor/demangle"
)

var kernelFunctions = map[string]function{
	"__cudaRegisterFatBinary": (*Runtime).registerModule, "__cudaRegisterFunction": (*Runtime).registerKernel,
	"__cudaRegisterVar": (*Runtime).registerVariable, "__cudaRegisterManagedVar": (*Runtime).registerManaged,
	"__cudaRegisterFatBinaryEnd": succeed, "__cudaUnregisterFatBinary": succeed,
	"__cudaInitModule": func(_ *Runtime, c *call) error {
		c.result = 1
		return nil
	},
	"__cudaGetKernel": getKernel, "cudaGetKernel": getKernel,

	"cudaLaunchKernelExC":   (*Runtime).launch,
	"cudaFuncGetAttributes": (*Runtime).describeKernel, "cudaFuncSetAttribute": (*Runtime).setKernelAttribute,
	"cudaFuncSetCacheConfig": succeed, "cudaFuncSetSharedMemConfig": succeed,
	"cudaGetSymbolAddress": func(r *Runtime, c *call) error {
		start, err := r.symbolAddress(c.Thread, c.Args[1])
		c.Put(c.Args[0], start)
		return err
	},
	"cudaGetSymbolSize": func(r *Runtime, c *call) error {
		_, err := r.symbolAddress(c.Thread, c.Args[1])
		if err == nil {
			c.Put(c.Args[0], r.variables[c.Args[1]].Bytes)
		}
		return err
	},
}

type module struct {
	*record.Module
	file *cubin.File
}

type kernel struct {
	cubin.Kernel
	module                     *module
	symbol                     string
	maxDynamicShared, carveout int
}

// variable has its address once the host code or a launch has needed that.
type variable struct {
	device.Variable
	module    *module
	residence record.Residence
}

// registerModule returns the module's number as its handle.
func (r *Runtime) registerModule(c *call) error {
	m := &module{Module: &record.Module{}}
	parts, _ := cubin.ReadFatbin(c.Thread, int64(c.Args[0]), func(p cubin.Part) bool { return int(p.CC) <= r.info.CC })
	for _, p := range parts {
		switch p.Kind {
		case cubin.PTXPart:
			m.PTX = p.Unpack()
		case cubin.CubinPart:
			m.Cubin = p.Unpack()
		}
	}
	m.file, _ = cubin.Open(m.Cubin) // one with no code fails only if a kernel of its is used
	r.modules = append(r.modules, m)
	c.result = uint64(len(r.modules))
	return nil
}

func (r *Runtime) registerKernel(c *call) error {
	r.kernels[c.Args[1]] = &kernel{module: r.modules[c.Args[0]-1], symbol: c.Text(c.Args[3]), carveout: device.DriverCarveout}
	return nil
}

func (r *Runtime) registerVariable(c *call) error {
	r.variables[c.Args[1]] = &variable{Variable: device.Variable{Name: c.Text(c.Args[3]), Bytes: int64(c.Args[5])}, module: r.modules[c.Args[0]-1]}
	return nil
}

// registerManaged is given the place of the pointer through which the host code reaches the variable.
func (r *Runtime) registerManaged(c *call) error {
	v := &variable{device.Variable{Name: c.Text(c.Args[3]), Bytes: int64(c.Args[5])}, r.modules[c.Args[0]-1], record.Managed}
	err := r.place(c.Thread, v)
	r.variables[uint64(v.At)] = v
	c.Put(c.Args[1], v.At)
	return err
}

func getKernel(_ *Runtime, c *call) error {
	c.Put(c.Args[0], c.Args[1])
	return nil
}

// place gives a variable its address.
func (r *Runtime) place(t *remote.Thread, v *variable) error {
	if v.At != 0 {
		return nil
	}
	start, err := r.machine.Variable(t, v.module.Module, v.Name, v.Bytes, v.residence)
	if err == nil {
		v.At = device.Ptr(start)
		v.module.Variables = append(v.module.Variables, v.Variable)
		r.allocations.Add(record.Allocation{Start: start, Bytes: v.Bytes, Residence: v.residence})
	}
	return err
}

func (r *Runtime) symbolAddress(t *remote.Thread, host uint64) (uint64, error) {
	v := r.variables[host]
	if v == nil {
		return 0, fail(invalidSymbol, "the symbol is no __device__ or __constant__ variable")
	}
	err := r.place(t, v)
	return uint64(v.At), err
}

// moduleAt returns the module in whose variable an address lies, or nil.
func (r *Runtime) moduleAt(address uint64) *record.Module {
	for _, m := range r.modules {
		if _, _, found := m.VariableAt(address); found {
			return m.Module
		}
	}
	return nil
}

// kernel reads the cubin on first use, since a source with Thrust in it has hundreds of kernels.
func (r *Runtime) kernel(t *remote.Thread, stub uint64) (*kernel, error) {
	k := r.kernels[stub]
	switch {
	case k == nil:
		return nil, fail(invalidKernel, "the function is no kernel")
	case k.module.file == nil:
		return nil, device.Errorf(device.Unsupported, "%s was not compiled by kerf, so its code cannot be read", k.name())
	case k.MaxThreads > 0:
		return k, nil
	}
	const warp = 32
	k.Kernel = k.module.file.Kernel(k.symbol)
	k.MaxThreads = min(cmp.Or(k.MaxThreads, r.info.ThreadsPerBlock), device.WarpsByRegisters(k.Registers)*warp)
	k.maxDynamicShared = defaultSharedBytes - k.SharedBytes
	// An Observer may want to read the variables that the kernel can.
	for _, host := range slices.Sorted(maps.Keys(r.variables)) {
		if v := r.variables[host]; v.module == k.module && !ptx.IsCompilerConstant(v.Name) {
			_ = r.place(t, v) // the compiler may have dropped it
		}
	}
	return k, nil
}

func (k *kernel) name() string { return demangle.Filter(k.symbol, demangle.NoParams) }

// describeKernel fills the part of a cudaFuncAttributes that every release has.
func (r *Runtime) describeKernel(c *call) error {
	k, err := r.kernel(c.Thread, c.Args[1])
	if err != nil {
		return err
	}
	c.Put(c.Args[0], struct {
		Shared, Constant, Local                                                   int64
		MaxThreads, Registers, PTX, Binary, CacheMode, MaxDynamicShared, Carveout int32
		Clusters                                                                  [6]int32
	}{
		Shared: int64(k.SharedBytes), Local: int64(k.LocalBytes), MaxThreads: int32(k.MaxThreads), Registers: int32(k.Registers),
		PTX: int32(k.module.virtualCC()), Binary: int32(r.info.CC), MaxDynamicShared: int32(k.maxDynamicShared), Carveout: int32(k.carveout),
	})
	return nil
}

var ptxTarget = lazy.Regexp(`\.target sm_(\d+)`)

// virtualCC is the architecture that the source was compiled for, by which CUB picks its launches' shapes.
func (m *module) virtualCC() (cc int) {
	if target := ptxTarget().FindSubmatch(m.PTX); target != nil {
		cc, _ = strconv.Atoi(string(target[1]))
	}
	return cc
}

func (r *Runtime) setKernelAttribute(c *call) error {
	const maxDynamicShared, carveout = 8, 9
	k, err := r.kernel(c.Thread, c.Args[0])
	switch attribute, value := c.Int(1), c.Int(2); {
	case err != nil:
		return err
	case attribute == maxDynamicShared && (value < 0 || value+k.SharedBytes > r.info.SharedPerBlock):
		return fail(invalidValue, "%s would have %d bytes of static and %d of dynamic shared memory, and the limit is %d", k.name(), k.SharedBytes, value, r.info.SharedPerBlock)
	case attribute == maxDynamicShared:
		k.maxDynamicShared = value
	case attribute == carveout:
		k.carveout = value
	}
	return nil
}
