package gpu

import (
	"errors"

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
	shape := driver.Shape{Grid: narrow(l.Grid), Block: narrow(l.Block), Cluster: narrow(l.Cluster), SharedBytes: uint32(l.SharedBytes), Cooperative: l.Cooperative}
	for _, a := range l.Attributes {
		shape.Attributes = append(shape.Attributes, [2]uint32{uint32(a.ID), uint32(a.Value)})
	}
	return classify(g.stream.Launch(k.handle, shape, l.Args))
}
