package cupti

import (
	"cmp"
	"encoding/binary"

	"kerf/internal/device"
	"kerf/internal/record"
	"kerf/internal/record/remote"
)

// shape is how both the parameters of cuLaunchKernel, after its first, and a CUlaunchConfig start.
type shape struct {
	Grid, Block [3]uint32
	Shared, _   uint32
	Stream      uint64
}

// launchConfig is a CUlaunchConfig.
type launchConfig struct {
	Shape         shape
	Attribute     uint64
	Attributes, _ uint32
}

// launch takes both callbacks of a launch.
func (p *process) launch(e *event) error {
	if !e.exiting {
		p.mutex.Lock()
		e.AtEnd = p.mutex.Unlock
		return p.launching(e)
	}
	if e.AtEnd == nil {
		return nil
	}
	defer p.mutex.Unlock()
	launched := p.launched
	e.AtEnd, p.launched = nil, nil
	err := describe(e.Thread, "a launch", e.status)
	if err == nil && launched != nil {
		if err = describe(e.Thread, "a launch", driver(e.Thread, "cuCtxSynchronize")); err == nil {
			return launched()
		}
	}
	if err != nil {
		return p.observer.Failed(err)
	}
	return nil
}

func (p *process) launching(e *event) error {
	if p.captures > 0 {
		return p.observer.Unseen("cuStreamBeginCapture") // nothing runs now, and waiting for the card would spoil the capture
	}
	var config launchConfig
	handle, array, extra := e.words[0], e.words[6], e.words[7]
	if e.name == "cuLaunchKernelEx" {
		handle, array, extra = e.words[1], e.words[2], e.words[3]
		e.Get(e.words[0], &config)
	} else {
		words, _ := binary.Append(nil, binary.LittleEndian, e.words[1:])
		_, _ = binary.Decode(words, binary.LittleEndian, &config.Shape)
	}
	k, err := p.kernel(e.Thread, handle)
	if k == nil {
		return err // without one, the driver refuses the launch
	}
	s := config.Shape
	l := &record.Launch{Module: k.module, Symbol: k.symbol, Stream: s.Stream, Launch: device.Launch{
		Grid: record.Dim3(s.Grid), Block: record.Dim3(s.Block), SharedBytes: int(s.Shared), Carveout: k.carveout, Cooperative: e.name == "cuLaunchCooperativeKernel",
	}}
	l.ReadAttributes(e.Thread, config.Attribute, int(config.Attributes))
	if array != 0 {
		l.Args = record.ReadArguments(e.Thread, array, k.sizes)
	} else if !l.Cooperative || e.name == "cuLaunchKernelEx" {
		l.Args = k.splitBlock(e.Thread, extra)
	}
	if p.launched, err = p.observer.Launching(l, memory{p, e.Thread}); err != nil || p.Mode != Dry {
		return err
	}
	return p.launchNothing(e, s.Stream)
}

// splitBlock reads arguments that come as one block, through a list of keys and values.
func (k *kernel) splitBlock(t *remote.Thread, extra uint64) (args [][]byte) {
	const startKey, sizeKey = 1, 2
	values := map[uint64]uint64{}
	for ; extra != 0 && t.Words(extra, 1)[0] != 0; extra += 16 {
		pair := t.Words(extra, 2)
		values[pair[0]] = pair[1]
	}
	var block []byte
	if values[startKey] != 0 && values[sizeKey] != 0 {
		block = t.Read(values[startKey], int64(t.Words(values[sizeKey], 1)[0]))
	}
	for i, size := range k.sizes {
		args = append(args, make([]byte, size))
		copy(args[i], block[min(k.offsets[i], len(block)):])
	}
	return args
}

const emptyKernelPTX = ".version 7.0\n.target sm_70\n.address_size 64\n.entry kerf_nothing() { ret; }\n"

// launchNothing changes the parameters of a launch that is about to start. The driver reads them after the callback.
func (p *process) launchNothing(e *event, stream uint64) error {
	t := e.Thread
	if p.emptyKernel == 0 {
		load, find := t.Symbol("libcuda.so.1", "cuModuleLoadData"), t.Symbol("libcuda.so.1", "cuModuleGetFunction")
		t.Write(t.Scratch, []byte(emptyKernelPTX+"\x00"))
		status := int32(t.Invoke(load, t.Results(), t.Scratch))
		t.Write(t.Scratch, []byte("kerf_nothing\x00"))
		status = cmp.Or(status, int32(t.Invoke(find, t.Results(), t.Words(t.Results(), 1)[0], t.Scratch)))
		if status != 0 {
			return describe(t, "loading an empty kernel", int(status))
		}
		p.emptyKernel = t.Words(t.Results(), 1)[0]
	}
	one := shape{Grid: [3]uint32{1, 1, 1}, Block: [3]uint32{1, 1, 1}, Stream: stream}
	switch e.name {
	case "cuLaunchKernelEx":
		t.Put(t.Scratch, launchConfig{Shape: one})
		t.Put(e.address, [4]uint64{t.Scratch, p.emptyKernel})
		return nil
	case "cuLaunchKernel":
		t.Put(e.address+56, uint64(0)) // extra
	}
	t.Put(e.address, p.emptyKernel)
	t.Put(e.address+8, one)
	return nil
}
