package cpu

import (
	"fmt"
	"strings"

	"kerf/internal/device"
	"kerf/internal/ptx"

	"github.com/ianlancetaylor/demangle"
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

// userLoc is the innermost place of in that is not in one of NVIDIA's headers, or nil.
func (m *module) userLoc(in *ptx.Instruction) *ptx.Loc {
	loc := in.Loc
	for loc != nil && (loc.Line == 0 || ptx.IsLibraryFile(m.Files[loc.File])) {
		loc = loc.InlinedAt
	}
	return loc
}

func (m *module) sourceLine(in *ptx.Instruction) string {
	loc := m.userLoc(in)
	if loc == nil {
		for loc = in.Loc; loc != nil && loc.InlinedAt != nil; {
			loc = loc.InlinedAt
		}
	}
	if loc == nil || loc.Line == 0 || m.Files[loc.File] == "" {
		return fmt.Sprintf("PTX line %d", in.Line)
	}
	return fmt.Sprintf("%s:%d", m.Files[loc.File], loc.Line)
}

// calledFrom lists the calls in the user's code through which in was inlined, since a wrapper's own line says little.
func (m *module) calledFrom(in *ptx.Instruction) string {
	var calls []string
	for loc := m.userLoc(in); loc != nil && loc.InlinedAt != nil; loc = loc.InlinedAt {
		if caller := loc.InlinedAt; caller.Line != 0 && !ptx.IsLibraryFile(m.Files[caller.File]) {
			calls = append(calls, fmt.Sprintf("%s:%d", m.Files[caller.File], caller.Line))
		}
	}
	if calls == nil {
		return ""
	}
	const most = 2 // the outermost
	return " (called from " + strings.Join(calls[max(0, len(calls)-most):], ", from ") + ")"
}

func (m *module) lineWithCaller(in *ptx.Instruction) string {
	return m.sourceLine(in) + m.calledFrom(in)
}

func (m *module) functionLine(f *ptx.Function) string {
	for i := range f.Body {
		if f.Body[i].Loc != nil {
			return m.sourceLine(&f.Body[i])
		}
	}
	return fmt.Sprintf("PTX line %d", f.Line)
}

// functionName leaves out template arguments that would bury the rest of a message, as CuTe's do.
func functionName(f *ptx.Function) string {
	const longest = 120
	if name := demangle.Filter(f.Name, demangle.NoParams); len(name) <= longest {
		return name
	}
	return demangle.Filter(f.Name, demangle.NoParams, demangle.NoTemplateParams)
}

// isCUB reports whether in belongs to CUB or Thrust. They read past what they wrote, in a merge for example, and then ignore the value.
func (m *module) isCUB(in *ptx.Instruction) bool {
	for loc := in.Loc; loc != nil; loc = loc.InlinedAt {
		if path := m.Files[loc.File]; strings.Contains(path, "/cub/") || strings.Contains(path, "/thrust/system/") {
			return true
		}
	}
	return false
}
