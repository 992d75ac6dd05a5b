package gpu

import (
	_ "embed"
	"encoding/binary"
	"sync/atomic"
	"time"
	"unsafe"

	"kerf/internal/device/nvidia/driver"
)

// gateTimeout is how long queueing may take before the gate opens by itself, to end
// a deadlock. Queueing a batch takes about a millisecond.
const gateTimeout = time.Second

// gate makes a stream wait for a word in the host's memory while samples are queued.
// The card then runs them back to back, whatever the host does.
type gate interface {
	// close returns the function that opens the gate, and reports whether it held until then.
	close(driver.Stream) (open func() (held bool), err error)
}

// mappedWords is in the host's memory, and lives as long as the context.
type mappedWords struct {
	host []atomic.Uint32
	at   uint64
}

func newMappedWords(count int) (mappedWords, error) {
	memory, at, err := driver.AllocMapped(4 * int64(count))
	if err != nil {
		return mappedWords{}, err
	}
	clear(memory)
	return mappedWords{unsafe.Slice((*atomic.Uint32)(unsafe.Pointer(&memory[0])), count), at}, nil
}

// streamGate is the driver's own wait, which takes nothing of an SM. Some cards and drivers lack it.
type streamGate struct{ mappedWords }

func (g *streamGate) close(stream driver.Stream) (_ func() bool, err error) {
	if g.host == nil {
		if g.mappedWords, err = newMappedWords(1); err != nil {
			return nil, err
		}
	}
	word := &g.host[0]
	openValue := word.Load() + 1
	if err := stream.WaitUntil(g.at, openValue); err != nil {
		return nil, err
	}
	watchdog := time.AfterFunc(gateTimeout, func() { word.Store(openValue) })
	return func() bool {
		defer word.Store(openValue)
		return watchdog.Stop()
	}, nil
}

// GatePTX is the kernel of a gate, without a module's header.
//
//go:embed gate.ptx
var GatePTX string

// kernelGate is a kernel that polls the word.
type kernelGate struct {
	mappedWords
	kernel driver.Function // 0 until its first use
}

func (g *kernelGate) close(stream driver.Stream) (func() bool, error) {
	if g.kernel == 0 {
		module, err := driver.Load([]byte(".version 7.0\n.target sm_60\n.address_size 64\n" + GatePTX))
		if err == nil {
			g.mappedWords, err = newMappedWords(2)
		}
		if err == nil {
			g.kernel, err = module.Function("gate")
		}
		if err != nil {
			return nil, err
		}
	}
	// The last gate must have seen its word before that is cleared.
	if err := stream.Synchronize(); err != nil {
		return nil, err
	}
	opened, expired := &g.host[0], &g.host[1]
	opened.Store(0)
	expired.Store(0)
	one, words := [3]uint32{1, 1, 1}, binary.LittleEndian
	err := stream.Launch(g.kernel, driver.Shape{Grid: one, Block: one}, [][]byte{words.AppendUint64(nil, g.at), words.AppendUint64(nil, uint64(gateTimeout))})
	return func() bool {
		defer opened.Store(1)
		return expired.Load() == 0
	}, err
}
