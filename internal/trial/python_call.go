package trial

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/trial/callable"
	"kerf/internal/trial/python"

	"golang.org/x/sys/unix"
)

// PythonCall is a Python function in the place of a kernel.
type PythonCall struct {
	Interpreter python.Interpreter `json:"-"`
	// Files has the absolute path of the function's file, and then of those that it imports from beside it.
	Files    []string `json:"files"`
	Digest   string   `json:"digest"`
	Function string   `json:"function"`
	// Numbers is a JSON object. The function gets those of them, and those of the Buffers, that it has parameters for.
	Numbers json.RawMessage `json:"numbers"`
	Buffers []string        `json:"buffers"`
	// Outputs lists the buffers that it returns. If it is nil, they are those with a right answer.
	Outputs []string `json:"outputs"`
}

// pythonState is the Python process of a Runner.
type pythonState struct {
	process     *python.Process // nil until a job needs it
	interpreter string          // a digest of its own
	timer       callable.Timer
	// onCard is set once the process has a context on the card.
	onCard  bool
	printed string
}

// loadedFunction is what the process says of a function.
type loadedFunction struct {
	Takes []string `json:"takes"` // of the buffers
	// OnCard is set if it works on PyTorch's tensors in the card's memory.
	OnCard bool `json:"on_card"`
}

// pythonArray is a buffer as the process opens it: in the card's memory, or as a copy in a file.
type pythonArray struct {
	Type  string          `json:"type"`
	Shape []int64         `json:"shape"`
	File  string          `json:"file,omitempty"`
	Card  device.Exported `json:"card,omitzero"`
	// First is a copy of what the buffer must hold before each call, if the function changes that.
	First device.Exported `json:"first,omitzero"`
}

func (r *Runner) askPython(call *PythonCall, method string, params, reply any) {
	r.do(func() (err error) {
		p := &r.python
		if wanted := digest(call.Interpreter); p.process == nil || p.interpreter != wanted {
			r.closePython()
			if p.process, err = python.Start(call.Interpreter); err != nil {
				return err
			}
			p.interpreter = wanted
		}
		return r.judgePython(p.process.Ask(method, params, reply))
	})
}

// judgePython gives an error of the process its status. After any, the process's CUDA context may be of no more use.
func (r *Runner) judgePython(err error) error {
	_, raised := errors.AsType[*python.Raised](err)
	ended := errors.Is(err, python.ErrEnded)
	if ended || raised && r.python.process.Ask("check", nil, nil) != nil {
		r.closePython()
		return device.Errorf(device.Fault, "%v", err)
	} else if raised {
		return device.Errorf(device.Refused, "%v", err)
	}
	return err
}

func (r *Runner) closePython() {
	if r.python.process != nil {
		r.python.process.Close()
	}
	r.python = pythonState{}
}

func (r *Runner) loadPython(call *PythonCall) (f loadedFunction) {
	r.askPython(call, "load", map[string]any{"call": call, "card": r.info.UUID}, &f)
	r.python.onCard = r.python.onCard || f.OnCard
	r.expectCompanions()
	return f
}

// outputsOf applies the default of PythonCall.Outputs.
func (r *Runner) outputsOf(call *PythonCall) (names []string) {
	for _, b := range r.buffers {
		if call.Outputs == nil && b.want != 0 {
			names = append(names, b.Name)
		}
	}
	return append(names, call.Outputs...)
}

// withArrays has the process open the function's buffers for as long as use takes.
func (r *Runner) withArrays(call *PythonCall, f loadedFunction, use func()) {
	outputs, arrays, files := r.outputsOf(call), map[string]pythonArray{}, map[*buffer]*os.File{}
	for _, b := range r.buffers {
		if !slices.Contains(f.Takes, b.Name) && !slices.Contains(outputs, b.Name) {
			continue
		}
		array := pythonArray{Type: b.Type.Name, Shape: b.Shape}
		if b.Shape == nil {
			array.Shape = []int64{b.Len}
		}
		if !f.OnCard {
			files[b] = r.copyToMemoryFile(b)
			defer files[b].Close()
			array.File = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), files[b].Fd())
		} else {
			array.Card = r.export(b.allocation, b.at)
			if slices.ContainsFunc(onlyPromised(r.leftovers), func(l leftover) bool { return l.name() == b.Name }) && b.first != 0 {
				array.First = r.export(b.first, b.first)
			}
		}
		arrays[b.Name] = array
	}
	r.sync()
	r.askPython(call, "open", map[string]any{"call": call, "arrays": arrays, "outputs": outputs}, nil)
	use()
	if r.python.process != nil {
		r.fail(r.judgePython(r.python.process.Ask("close", nil, nil)))
	}
	for b, file := range files {
		r.copyFromFile(b, file)
	}
}

// callPython runs the function once, and puts what it returns in its outputs.
func (r *Runner) callPython(call *PythonCall) {
	r.withArrays(call, r.loadPython(call), func() { r.askPython(call, "call", nil, &r.python.printed) })
}

// answerFromPython keeps only what the function leaves in its outputs. A mistake in it is the spec's, and not the kernel's.
func (r *Runner) answerFromPython(name string, call *PythonCall) {
	if r.err != nil {
		return
	}
	others := map[*buffer]device.Ptr{}
	f := r.loadPython(call)
	for _, b := range r.buffers {
		if slices.Contains(f.Takes, b.Name) && !slices.Contains(call.Outputs, b.Name) {
			others[b] = r.snapshot(b)
		}
	}
	r.callPython(call)
	for b, before := range others {
		r.copy(b.at, before, b.Bytes())
		r.sync()
		r.free(&before)
	}
	r.python.printed = ""
	if device.Is(r.err, device.Refused) || device.Is(r.err, device.Fault) {
		r.err = blame.Input.Errorf("%s: %v", name, r.err)
	}
}

func (r *Runner) export(allocation, at device.Ptr) (exported device.Exported) {
	r.do(func() (err error) {
		exported, err = r.dev.(device.Sharer).Export(allocation)
		return err
	})
	exported.Offset = int64(at - allocation)
	return exported
}

// copyToMemoryFile returns a file with no name. It is nil after an error.
func (r *Runner) copyToMemoryFile(b *buffer) (file *os.File) {
	r.do(func() error {
		descriptor, err := unix.MemfdCreate(b.Name[:min(len(b.Name), 200)], unix.MFD_CLOEXEC)
		if err == nil {
			file = os.NewFile(uintptr(descriptor), b.Name)
		}
		return err
	})
	r.download(b, file)
	return file
}

func (r *Runner) copyFromFile(b *buffer, file *os.File) {
	for done := int64(0); done < b.Bytes() && r.err == nil; done += transferBytes {
		chunk := make([]byte, min(b.Bytes()-done, transferBytes))
		_, err := file.ReadAt(chunk, done)
		r.fail(err)
		r.write(b.at+device.Ptr(done), chunk)
	}
}
