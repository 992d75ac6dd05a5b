package gpu

import (
	"errors"

	"kerf/internal/base/human"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/device/deny"
	"kerf/internal/device/nvidia/driver"
)

// transferState is the state of a GPU as a device.Transferer.
type transferState struct {
	begun      bool
	concurrent bool  // host and card may touch managed memory at the same time
	managed    int64 // bytes, which count as free until they migrate
}

// BeginTransfers switches to a stream that waits for the default one, on which synchronous copies run.
// Otherwise a kernel could start while the end of a pageable copy is still on its way.
func (g *GPU) BeginTransfers() error {
	if g.begun {
		return nil
	}
	if err := g.Sync(); err != nil {
		return err
	}
	stream, err := driver.NewStream(driver.Blocking)
	if err == nil {
		g.stream, g.begun = stream, true
	}
	return classify(err)
}

func (g *GPU) AllocHost(kind device.HostKind, bytes int64) (block device.HostBlock, err error) {
	var p uint64
	switch kind {
	case device.Pinned:
		block.Bytes, err = driver.AllocPinned(bytes)
	case device.Mapped:
		if err = g.require(driver.CanMapHostMemory, "cannot map the host's memory"); err == nil {
			block.Bytes, p, err = driver.AllocMapped(bytes)
		}
	default:
		block.Bytes, p, err = g.allocManaged(bytes, kind == device.Prefetched)
	}
	if err = classify(err); device.Is(err, device.OutOfMemory) || device.Is(err, device.Refused) {
		err = device.Errorf(device.Unsupported, "the driver does not give %s of this memory: %v", human.Bytes(bytes), err)
	}
	block.Kind, block.At = kind, device.Ptr(p)
	return block, err
}

func (g *GPU) require(a driver.DeviceAttribute, complaint string) error {
	has, err := g.card.Attribute(a)
	if err == nil && has == 0 {
		return device.Errorf(device.Unsupported, "%s %s", g.info.Name, complaint)
	}
	return err
}

func (g *GPU) allocManaged(bytes int64, prefetched bool) (host []byte, p uint64, err error) {
	if err := deny.Check(workspace.Workspace{}, deny.Managed, "managed memory"); err != nil {
		return nil, 0, device.Errorf(device.Unsupported, "%v", err)
	}
	if err := g.require(driver.ManagedMemory, "has no managed memory"); err != nil {
		return nil, 0, err
	}
	concurrent, askErr := g.card.Attribute(driver.ConcurrentManaged)
	free, err := driver.FreeMemory()
	if err = errors.Join(askErr, err); err != nil {
		return nil, 0, err
	}
	if need := g.managed + bytes; need > free {
		return nil, 0, device.Errorf(device.Unsupported, "it needs at least %s of managed memory, and %s has %s free: more than that can hang the GPU",
			human.Bytes(need), g.info.Name, human.Bytes(free))
	}
	attachment := driver.AttachGlobal
	g.concurrent = concurrent != 0
	if prefetched && !g.concurrent {
		attachment = driver.AttachHost
	}
	if host, p, err = driver.AllocManaged(bytes, attachment); err != nil {
		return nil, 0, err
	}
	if prefetched && g.concurrent {
		if err := errors.Join(g.stream.Prefetch(p, bytes, driver.Host), g.stream.Synchronize()); err != nil {
			return nil, 0, errors.Join(err, driver.Free(p))
		}
	}
	g.managed += bytes
	return host, p, nil
}

func (g *GPU) FreeHost(block device.HostBlock) error {
	if !block.Kind.IsManaged() {
		return classify(driver.FreePinned(block.Bytes))
	}
	g.managed -= int64(len(block.Bytes))
	return g.Free(block.At)
}

func (g *GPU) CopyIn(dst device.Ptr, src []byte, async bool) error {
	if async {
		return g.Write(dst, src)
	}
	return classify(driver.WriteNow(uint64(dst), src))
}

func (g *GPU) CopyOut(dst []byte, src device.Ptr, async bool) error {
	if async {
		return classify(g.stream.Read(dst, uint64(src)))
	}
	return classify(driver.ReadNow(dst, uint64(src)))
}

// Prefetch moves the bytes or, on a card that cannot prefetch, attaches the whole block to the device or the host.
func (g *GPU) Prefetch(block device.HostBlock, p device.Ptr, bytes int64, toDevice bool) error {
	place, attachment := driver.Host, driver.AttachHost
	if toDevice {
		place, attachment = g.card, driver.AttachGlobal
	}
	if g.concurrent {
		return classify(g.stream.Prefetch(uint64(p), bytes, place))
	}
	return classify(g.stream.Attach(uint64(block.At), attachment))
}
