package cupti

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/ptx/cubin"
	"kerf/internal/record"
	"kerf/internal/record/remote"
)

// code is the modules and kernels of a process. It has its own mutex, since the driver may load a module in the middle of any call.
type code struct {
	mutex   sync.Mutex
	modules []*module
	kernels map[uint64]*kernel // by the handle that launches are given
}

type module struct {
	*record.Module
	id     uint32 // CUPTI's
	loader *remote.Thread
	handle uint64 // the driver's, or 0 until it is known
	listed bool   // all its Variables have been looked up
}

type kernel struct {
	module         *record.Module
	symbol         string
	offsets, sizes []int // of the parameters
	carveout       int
}

// resource takes a callback on a module.
func (c *code) resource(call *remote.Call) {
	descriptor := call.Words(call.Words(call.Args[1], 3)[2], 3)
	m := &module{Module: &record.Module{}, id: uint32(descriptor[0]), loader: call.Thread}
	if call.Int(0) == moduleLoaded {
		m.Cubin = call.Read(descriptor[2], int64(descriptor[1]))
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if m.Cubin != nil {
		c.modules = append(c.modules, m)
	} else {
		c.modules, c.kernels = slices.DeleteFunc(c.modules, func(other *module) bool { return other.id == m.id }), nil
	}
}

func (c *code) forgetKernels() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.kernels = nil
}

func (c *code) all() (modules []*record.Module) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, m := range c.modules {
		modules = append(modules, m.Module)
	}
	return modules
}

// latest returns the newest module that suits, or nil.
func (c *code) latest(suits func(*module) bool) *module {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, m := range slices.Backward(c.modules) {
		if suits(m) {
			return m
		}
	}
	return nil
}

// bindLatest gives a handle to the module that this thread has just loaded. Names cannot tell Triton's versions of one kernel apart.
func (c *code) bindLatest(t *remote.Thread, handle uint64) {
	if m := c.latest(func(m *module) bool { return m.loader == t }); m != nil && m.handle == 0 {
		m.handle = handle
	}
}

// names reports whether a cubin has a symbol.
func (m *module) names(symbol string) bool {
	return bytes.Contains(m.Cubin, []byte("\x00"+symbol+"\x00"))
}

// foundVariable takes a call by which the host code learns where a variable is.
func (p *process) foundVariable(e *event) {
	if e.words[0] == 0 {
		return
	}
	name, owner := e.Text(e.words[3]), e.words[2]
	m := cmp.Or(p.code.latest(func(m *module) bool { return m.handle == owner }), p.code.latest(func(m *module) bool { return m.names(name) }))
	if m == nil {
		return
	}
	if file, err := cubin.Open(m.Cubin); err == nil {
		for _, v := range file.Variables() {
			if v.Name == name {
				p.addVariable(m, device.Variable{Name: name, At: device.Ptr(e.Words(e.words[0], 1)[0]), Bytes: int64(v.Size)})
			}
		}
	}
}

func (p *process) addVariable(m *module, v device.Variable) {
	if !slices.Contains(m.Variables, v) {
		m.Variables = append(m.Variables, v)
		p.allocations.Add(record.Allocation{Start: uint64(v.At), Bytes: v.Bytes})
	}
}

// kernel describes a CUfunction or a CUkernel. Asking about one has the driver load its module, if it has not yet.
func (p *process) kernel(t *remote.Thread, handle uint64) (*kernel, error) {
	const carveoutAttribute = 9
	p.code.mutex.Lock()
	k := p.code.kernels[handle]
	p.code.mutex.Unlock()
	if k != nil {
		return k, nil
	}
	if t.Symbol("libcuda.so.1", "cuFuncGetParamInfo") == 0 {
		return nil, blame.Environment.Errorf("recording on a GPU needs a driver for CUDA 12.4 or later (release 550)")
	}
	// get calls a function whose first argument is where its result goes.
	get := func(name string, args ...uint64) (uint64, bool) {
		status := driver(t, name, append([]uint64{t.Results()}, args...)...)
		return t.Words(t.Results(), 1)[0], status == 0
	}
	function := handle
	owner, isFunction := get("cuFuncGetModule", function)
	if !isFunction {
		var isKernel bool
		if function, isKernel = get("cuKernelGetFunction", handle); !isKernel {
			return nil, nil
		}
		owner, _ = get("cuFuncGetModule", function)
	}
	name, _ := get("cuFuncGetName", function)
	k = &kernel{symbol: t.Text(name)}
	carveout, _ := get("cuFuncGetAttribute", carveoutAttribute, function)
	k.carveout = int(int32(carveout))
	for t.Err() == nil && driver(t, "cuFuncGetParamInfo", function, uint64(len(k.sizes)), t.Results(), t.Results()+8) == 0 {
		place := t.Words(t.Results(), 2)
		k.offsets, k.sizes = append(k.offsets, int(place[0])), append(k.sizes, int(place[1]))
	}
	m := cmp.Or(p.code.latest(func(m *module) bool { return m.handle == owner && m.names(k.symbol) }),
		p.code.latest(func(m *module) bool { return m.handle == 0 && m.names(k.symbol) }))
	if m != nil {
		m.handle, k.module = owner, m.Module
		p.listVariables(t, m)
		if m.PTX == nil {
			m.PTX = p.shipped.with(k.symbol)
		}
	}
	p.code.mutex.Lock()
	defer p.code.mutex.Unlock()
	if p.code.kernels == nil {
		p.code.kernels = map[uint64]*kernel{}
	}
	p.code.kernels[handle] = k
	return k, nil
}

func (p *process) listVariables(t *remote.Thread, m *module) {
	if m.listed {
		return
	}
	m.listed = true
	file, err := cubin.Open(m.Cubin)
	if err != nil {
		return
	}
	m.PTX = file.PTX()
	getGlobal := t.Symbol("libcuda.so.1", "cuModuleGetGlobal_v2")
	for _, v := range file.Variables() {
		if len(v.Name) >= remote.TextBytes {
			continue
		}
		t.Write(t.Scratch, []byte(v.Name+"\x00"))
		if int32(t.Invoke(getGlobal, t.Results(), t.Results()+8, m.handle, t.Scratch)) == 0 {
			p.addVariable(m, device.Variable{Name: v.Name, At: device.Ptr(t.Words(t.Results(), 1)[0]), Bytes: int64(v.Size)})
		}
	}
}
