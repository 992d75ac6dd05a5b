package cpu

import (
	"fmt"

	"kerf/internal/device"
	"kerf/internal/ptx"
)

// Lowering and running both stop by panicking with a *device.Error, which keeps
// error checks out of the inner loops. recoveredError turns that back into an error.
func recoveredError(recovered any) error {
	if recovered == nil {
		return nil
	}
	err, ok := recovered.(*device.Error)
	if !ok {
		panic(recovered)
	}
	return err
}

func unsupported(sourceLine, feature string) error {
	return device.Errorf(device.Unsupported, "%s: the emulator does not support %s; run this on a GPU", sourceLine, feature)
}

// fault describes what a lane of the running path did.
func (w *warp) fault(lane int, format string, args ...any) error {
	return w.faultAt(&w.path, lane, format, args...)
}

func (w *warp) faultAt(p *path, lane int, format string, args ...any) error {
	return w.faultIn(w.userInstruction(p), lane, format, args...)
}

func (w *warp) faultIn(in *ptx.Instruction, lane int, format string, args ...any) error {
	m := w.core.kernel.module
	return device.Errorf(device.Fault, "%s: %s, in kernel %s, block %s, %s%s",
		m.sourceLine(in), fmt.Sprintf(format, args...), w.core.kernel.name(), triple(w.block.id), w.threadName(w.thread(lane)), m.calledFrom(in))
}

// stop ends the launch with this fault, or with an earlier one that was deferred.
func (w *warp) stop(fault error) {
	w.block.reportUnwritten()
	panic(fault)
}

func (w *warp) thread(lane int) int { return w.index*32 + lane }

func (w *warp) threadName(thread int) string {
	return "thread " + triple(unflatten(thread, w.core.launch.Block))
}

// userInstruction is the one in the user's code that p is at, or is inside a call from.
func (w *warp) userInstruction(p *path) *ptx.Instruction {
	for at := *p; at.frame != nil; at = (path{frame: at.frame.caller, pc: at.frame.returnTo}) {
		if in := at.instruction(); w.core.kernel.module.userLoc(in) != nil {
			return in
		}
	}
	return p.instruction()
}

func (w *warp) sourceLine(p *path) string {
	return w.core.kernel.module.lineWithCaller(w.userInstruction(p))
}
