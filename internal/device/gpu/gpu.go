// Package gpu implements device.Device on an NVIDIA card, through the CUDA driver.
package gpu

import (
	"runtime"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

// GPU is a device.Device, a device.Timer, a device.Meter, a device.Transferer and a device.Sharer. All its work goes through one stream.
type GPU struct {
	card    driver.Device
	info    device.Info
	stream  driver.Stream
	console *console
	monitor *Monitor
	timerState
	transferState
}

// Open makes a context on the card, and locks the calling goroutine to its thread until Close.
func Open(ordinal int) (*GPU, error) {
	card, info, err := describe(ordinal)
	if err != nil {
		return nil, err
	}
	runtime.LockOSThread()
	g := &GPU{card: card, info: info, monitor: StartMonitor(info), timerState: timerState{gate: &streamGate{}}}
	if err = card.Enter(); err == nil {
		g.stream, err = driver.NewStream(driver.NonBlocking)
	}
	if err != nil {
		runtime.UnlockOSThread()
		return nil, device.Errorf(device.Broken, "starting %s: %v", info.Name, err)
	}
	return g, nil
}

func (g *GPU) Close() error {
	defer runtime.UnlockOSThread()
	return classify(g.card.Leave())
}

func (g *GPU) Info() device.Info { return g.info }

func (g *GPU) FreeMemory() (int64, error) {
	bytes, err := driver.FreeMemory()
	return bytes, classify(err)
}

func (g *GPU) Alloc(bytes int64) (device.Ptr, error) {
	p, err := driver.Alloc(max(bytes, 1))
	return device.Ptr(p), classify(err)
}

func (g *GPU) Free(p device.Ptr) error { return classify(driver.Free(uint64(p))) }

// Label does nothing: a card cannot check individual accesses.
func (g *GPU) Label(string, device.Ptr, int64) {}

func (g *GPU) Write(dst device.Ptr, src []byte) error {
	return classify(g.stream.Write(uint64(dst), src))
}

func (g *GPU) Read(dst []byte, src device.Ptr) error {
	defer runtime.KeepAlive(dst)
	if err := g.stream.Read(dst, uint64(src)); err != nil {
		return classify(err)
	}
	return g.Sync()
}

func (g *GPU) Copy(dst, src device.Ptr, bytes int64) error {
	return classify(g.stream.Copy(uint64(dst), uint64(src), bytes))
}

func (g *GPU) Zero(dst device.Ptr, bytes int64) error {
	return classify(g.stream.Zero(uint64(dst), bytes))
}

func (g *GPU) Fill(dst device.Rows, pattern []byte) error {
	return classify(g.stream.Fill(uint64(dst.Start), dst.Width, dst.Count, dst.Pitch, pattern))
}

func (g *GPU) CopyRows(dst device.Rows, src device.Ptr, pitch int64) error {
	if dst.Count == 1 {
		return g.Copy(dst.Start, src, dst.Width)
	}
	return classify(g.stream.CopyRows(driver.Copy2D{
		From: driver.DevicePlace(uint64(src), pitch), To: driver.DevicePlace(uint64(dst.Start), dst.Pitch), Width: dst.Width, Height: dst.Count,
	}))
}

func (g *GPU) Sync() error { return classify(g.stream.Synchronize()) }
