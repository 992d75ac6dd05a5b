package cpu_test

import (
	"encoding/binary"
	"testing"

	"kerf/internal/device"
)

func TestObserve(t *testing.T) {
	t.Parallel()
	r := compile(t, `
KERNEL(far) { out[1000000 + 2 * T] = in[T] + in[T / 2]; atomicAdd(in + 100, 1); }
KERNEL(before) { extern __shared__ int s[]; s[T] = in[(int)T - 3]; __syncthreads(); out[T] = s[31 - T]; }
KERNEL(endless) { for (unsigned n = T | 1; n != 0; n *= 3) asm volatile(""); }`)
	observe := func(name string) *device.Observation {
		kernel, err := r.module.Kernel(name)
		must(t, err)
		args := [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(r.out)), binary.LittleEndian.AppendUint64(nil, uint64(r.in))}
		o, err := r.Device.(device.Observer).Observe(&device.Launch{Kernel: kernel, Grid: line(2), Block: line(32), SharedBytes: 1024, Args: args}, 100)
		must(t, err)
		return o
	}
	o := observe("far")
	if got, want := *o.Buffers["out"], (device.Usage{Start: 4000000, End: 4000252, WrittenEnd: 4000252, Written: 128}); got != want {
		t.Errorf("out: got %+v, want %+v", got, want)
	}
	if got, want := *o.Buffers["in"], (device.Usage{End: 404, WrittenEnd: 404, Read: 128, Written: 4, Atomic: true}); got != want {
		t.Errorf("in: got %+v, want %+v", got, want)
	}
	if o := observe("before"); o.Buffers["in"].Start != -12 || o.SharedBytes != 128 || o.Unfinished {
		t.Errorf("got %+v, and for in %+v", o, o.Buffers["in"])
	}
	if !observe("endless").Unfinished {
		t.Error("an endless loop finished")
	}
	expectError(t, r.run("far", 1, 32), device.Fault, "out of bounds")
}
