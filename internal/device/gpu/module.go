package gpu

import (
	"errors"
	"math/bits"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

const portableClusterSize = 8

type module struct {
	handle  driver.Module
	image   []byte
	kernels map[string]*kernel
}

type kernel struct {
	handle    driver.Function
	resources device.Resources
	// attributes remembers what was set, to keep driver calls out of timed launches.
	attributes map[driver.FunctionAttribute]int
}

func (g *GPU) Load(image []byte) (device.Module, error) {
	handle, err := driver.Load(image)
	if err != nil {
		return nil, classify(err)
	}
	return &module{handle, image, map[string]*kernel{}}, nil
}

func (m *module) Unload() error { return classify(m.handle.Unload()) }

func (m *module) Variable(name string) (device.Ptr, int64, error) {
	p, bytes, err := m.handle.Global(name)
	return device.Ptr(p), bytes, classify(err)
}

func (m *module) Kernel(name string) (device.Kernel, error) {
	if k := m.kernels[name]; k != nil {
		return k, nil
	}
	handle, err := m.handle.Function(name)
	if err != nil {
		return nil, classify(err)
	}
	get := func(a driver.FunctionAttribute) int {
		value, failure := handle.Attribute(a)
		err = errors.Join(err, failure)
		return value
	}
	k := &kernel{
		handle: handle,
		resources: device.Resources{
			Registers:   get(driver.Registers),
			SharedBytes: get(driver.StaticSharedBytes),
			LocalBytes:  get(driver.LocalBytes),
			MaxThreads:  get(driver.FunctionMaxThreads),
		},
		attributes: map[driver.FunctionAttribute]int{
			driver.SharedCarveout:        device.DriverCarveout,
			driver.MaxDynamicSharedBytes: get(driver.MaxDynamicSharedBytes),
		},
	}
	if err != nil {
		return nil, classify(err)
	}
	m.kernels[name] = k
	return k, nil
}

func (k *kernel) Resources() device.Resources { return k.resources }

func (k *kernel) BlocksPerSM(l *device.Launch) (int, error) {
	if err := k.configure(l); err != nil {
		return 0, err
	}
	blocks, err := k.handle.BlocksPerSM(l.Block.Count(), l.SharedBytes)
	return blocks, classify(err)
}

// configure sets the attributes that l needs.
func (k *kernel) configure(l *device.Launch) error {
	err := k.set(driver.SharedCarveout, l.Carveout)
	if err == nil && l.SharedBytes > k.attributes[driver.MaxDynamicSharedBytes] {
		err = k.set(driver.MaxDynamicSharedBytes, l.SharedBytes)
	}
	if err == nil && l.Cluster.Count() > portableClusterSize {
		err = k.set(driver.NonPortableClusters, 1)
	}
	return classify(err)
}

func (k *kernel) set(a driver.FunctionAttribute, value int) error {
	if k.attributes[a] == value {
		return nil
	}
	err := k.handle.SetAttribute(a, value)
	if err == nil {
		k.attributes[a] = value
	}
	return err
}

func (g *GPU) Launch(l *device.Launch) error {
	k := l.Kernel.(*kernel)
	if err := k.configure(l); err != nil {
		return err
	}
	narrow := func(d device.Dim3) [3]uint32 { return [3]uint32{uint32(d[0]), uint32(d[1]), uint32(d[2])} }
	return classify(g.stream.Launch(k.handle, driver.Shape{
		Grid: narrow(l.Grid), Block: narrow(l.Block), Cluster: narrow(l.Cluster),
		SharedBytes: uint32(l.SharedBytes), Cooperative: l.Cooperative,
	}, l.Args))
}

// tensorTypes maps buffer types to CUtensorMapDataType. TMA only moves bits, so
// a type that the enum lacks is encoded as the unsigned one of its width.
var tensorTypes = map[string]int{
	"u8": 0, "i8": 0, "f8e4m3": 0, "f8e5m2": 0, "u16": 1, "i16": 1, "u32": 2, "i32": 3,
	"u64": 4, "i64": 5, "f16": 6, "f32": 7, "f64": 8, "bf16": 9,
}

func (g *GPU) EncodeTensorMap(m device.TensorMap) ([]byte, error) {
	if g.info.CC < 90 {
		return nil, device.Errorf(device.Unsupported, "tensor maps need sm_90 or later, and %s is %s", g.info.Name, g.info.Arch)
	}
	box := make([]uint32, len(m.Box))
	for i, size := range m.Box {
		box[i] = uint32(size)
	}
	swizzle := bits.Len(uint(m.Swizzle / 32))       // 0, 32, 64 and 128 bytes are 0 to 3
	promotion := bits.Len(uint(m.L2Promotion / 64)) // and so are 0, 64, 128 and 256 here
	encoded, err := driver.EncodeTensorMap(uint64(m.Base), tensorTypes[m.Type], swizzle, promotion, m.Dims, m.Strides, box)
	return encoded, classify(err)
}
