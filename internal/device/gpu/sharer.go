package gpu

import (
	"cmp"
	"encoding/hex"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/device/nvidia/driver"
)

func (g *GPU) Export(allocation device.Ptr) (device.Exported, error) {
	handle, err := driver.Export(uint64(allocation))
	return device.Exported{Handle: hex.EncodeToString(handle[:])}, classify(err)
}

func (g *GPU) CopyExported(dst device.Ptr, src device.Exported, bytes int64) error {
	handle, err := hex.DecodeString(src.Handle)
	if err != nil || len(handle) != len(driver.MemoryHandle{}) {
		return blame.Input.Errorf("a handle of the card's memory has 128 hexadecimal digits")
	}
	start, err := driver.MemoryHandle(handle).Open()
	if err != nil {
		return blame.Environment.Errorf("opening the caller's memory on %s: %v", g.info.Name, err)
	}
	return cmp.Or(g.Copy(dst, device.Ptr(start)+device.Ptr(src.Offset), bytes), g.Sync(), classify(driver.CloseExported(start)))
}

func (g *GPU) ExpectCompanions(processes int) { g.monitor.ExpectCompanions(processes) }
