package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"kerf/internal/base/minifloat"
	"kerf/internal/device"
)

const tile = 16

// product is c = a×b for square matrices, on the host and on the emulator.
type product struct {
	n       int
	a, b, c []float32
	result  device.Ptr
	launch  device.Launch
}

func (b *bench) newProduct(n int) (*product, error) {
	p := &product{n: n, a: make([]float32, n*n), b: make([]float32, n*n), c: make([]float32, n*n)}
	r := rand.New(rand.NewPCG(1, 2))
	for i := range p.a {
		// These are exact in f16 too.
		p.a[i], p.b[i] = float32(r.IntN(1<<10))/(1<<10), float32(r.IntN(1<<10))/(1<<10)
	}
	kernel, err := b.module.Kernel("product")
	if err != nil {
		return nil, err
	}
	p.launch = device.Launch{Kernel: kernel, Grid: device.Dim3{n / tile, n / tile, 1}, Block: device.Dim3{tile, tile, 1}}
	for _, matrix := range [][]float32{p.c, p.a, p.b} {
		argument, err := b.upload(matrix)
		if err != nil {
			return nil, err
		}
		p.launch.Args = append(p.launch.Args, argument)
	}
	p.result = device.Ptr(binary.LittleEndian.Uint64(p.launch.Args[0]))
	p.launch.Args = append(p.launch.Args, binary.LittleEndian.AppendUint32(nil, uint32(n)))
	return p, nil
}

// withGroups returns the same product as a launch of the kernel that uses wgmma.
func (b *bench) withGroups(p product) (*product, error) {
	kernel, err := b.module.Kernel("groupProduct")
	if err != nil {
		return nil, err
	}
	left, right := make([]uint16, len(p.a)), make([]uint16, len(p.b))
	for i := range left {
		half := func(value float32) uint16 { return uint16(minifloat.F16.Round(float64(value), minifloat.NearestEven)) }
		left[i], right[i] = half(p.a[i]), half(p.b[i%p.n*p.n+i/p.n])
	}
	size := p.launch.Args[3]
	p.launch = device.Launch{Kernel: kernel, Grid: device.Dim3{p.n / 64, p.n / 64, 1}, Block: device.Dim3{128, 1, 1}}
	for _, matrix := range []any{make([]float32, len(p.c)), left, right} {
		argument, err := b.upload(matrix)
		if err != nil {
			return nil, err
		}
		p.launch.Args = append(p.launch.Args, argument)
	}
	p.result, p.launch.Args = device.Ptr(binary.LittleEndian.Uint64(p.launch.Args[0])), append(p.launch.Args, size)
	return &p, nil
}

// loop is the textbook product: the kernel's sums, in the kernel's order.
func (p *product) loop() error {
	n, a, b, c := p.n, p.a, p.b, p.c
	for row := range n {
		for column := range n {
			var sum float32
			for k := range n {
				sum += a[row*n+k] * b[k*n+column]
			}
			c[row*n+column] = sum
		}
	}
	return nil
}

// rowLoop does the same sums a row at a time, which suits the cache better.
func (p *product) rowLoop() error {
	clear(p.c)
	for row := range p.n {
		sums := p.c[row*p.n:][:p.n]
		for k, factor := range p.a[row*p.n:][:p.n] {
			for column, value := range p.b[k*p.n:][:len(sums)] {
				sums[column] += factor * value
			}
		}
	}
	return nil
}

// check compares the emulator's result with the loop's, which may not fuse its arithmetic.
func (p *product) check(d device.Device) error {
	bytes := make([]byte, 4*len(p.c))
	if err := d.Read(bytes, p.result); err != nil {
		return err
	}
	for i, want := range p.c {
		if got := math.Float32frombits(binary.LittleEndian.Uint32(bytes[4*i:])); !(math.Abs(float64(got/want)-1) < 1e-5) {
			return fmt.Errorf("the emulator has c[%d] = %g, and the loop %g", i, got, want)
		}
	}
	return nil
}
