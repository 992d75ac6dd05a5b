// Package hostcode works out what a file's own host code passes to a kernel, as formulas over its variables.
// It runs nothing: it follows each name back to its definition, and each parameter to a caller.
package hostcode

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/compile/source/outline"
	"kerf/internal/device"
	"kerf/internal/engine/starter/formula"
)

// Launch is one of the file's launches. Whatever cannot be worked out is nil.
type Launch struct {
	File        string
	Line        int
	Grid, Block []*formula.Expr
	Shared      *formula.Expr
	Cooperative bool
	// Conditions are what the host code asserts before it.
	Conditions []*formula.Expr

	use outline.Use
	at  place
}

// Reader keeps one variable for each of the source's.
type Reader struct {
	program *outline.Program
	device  device.Info
	names   map[string]*formula.Var // of macros, facts about the device, and undeclared names
	globals *frame
	steps   int
}

// NewReader takes the values of facts such as device.sms from dev.
func NewReader(program *outline.Program, dev device.Info) *Reader {
	r := &Reader{program: program, device: dev, names: map[string]*formula.Var{}}
	r.globals = r.newFrame(&outline.Function{Body: program.Globals})
	return r
}

// Launch reads one of Program.Launches.
func (r *Reader) Launch(use outline.Use) *Launch {
	at := place{r.newFrame(use.In), use.At}
	token := use.In.Body[use.At]
	l := &Launch{File: token.File, Line: token.Line, Cooperative: use.Cooperative, use: use, at: at}
	l.Block = at.shape(outline.Parse(use.Config[1]), "BLOCK")
	l.Grid = at.shape(outline.Parse(use.Config[0]), "")
	if len(use.Config) > 2 {
		l.Shared = at.number(outline.Parse(use.Config[2]))
	}
	l.Conditions = at.asserted()
	return l
}

// Constant reads an expression from a kernel's head, given the arguments of its template.
func (r *Reader) Constant(code outline.Code, template map[string]*formula.Expr) *formula.Expr {
	f := r.newFrame(&outline.Function{})
	f.bound = template
	return place{f, 0}.number(outline.Parse(code))
}

// Name returns the variable of a macro or an undeclared name.
func (r *Reader) Name(name string, origin formula.Origin) *formula.Var {
	if r.names[name] == nil {
		r.names[name] = &formula.Var{Name: name, Origin: origin}
	}
	return r.names[name]
}

func item(list []outline.Code, i int) *outline.Node {
	if i >= len(list) {
		return &outline.Node{}
	}
	return outline.Parse(list[i])
}

// Instance returns the arguments that the launch gives the kernel's template.
func (l *Launch) Instance() *Instance { return &Instance{l.use, l.at} }

// Number returns an argument or, given a path such as "size.x", a member of it.
func (l *Launch) Number(i int, path string) *formula.Expr {
	n := item(l.use.Args, i)
	if path != "" && n.Kind != outline.Unreadable {
		for member := range strings.SplitSeq(path, ".") {
			n = &outline.Node{Kind: outline.Member, Text: member, Args: []*outline.Node{n}, Code: slices.Concat(n.Code, outline.Code{{Text: "."}, {Text: member}})}
		}
	}
	return l.at.number(n)
}

// IsNull reports whether an argument is written as a null pointer.
func (l *Launch) IsNull(i int) bool {
	n := item(l.use.Args, i)
	for n.Kind == outline.Cast {
		n = n.Args[0]
	}
	return n.Text == "NULL" || n.Text == "nullptr" || n.Text == "0"
}

// Pointee spells the type that a pointer argument points to, or is "".
func (l *Launch) Pointee(i int) string { return l.at.pointee(item(l.use.Args, i)) }

func (p place) pointee(n *outline.Node) string {
	var declared outline.Code
	switch n.Kind {
	case outline.Cast:
		declared = n.Code.Inside(0)
		if n.Code.At(1) == "<" { // as in static_cast<T*>(x)
			declared = n.Code[2:]
		}
	case outline.Name:
		declared = p.typeOf(n.Text)
		d, _ := p.find(n.Text)
		if declared.Has("auto") && d.value != nil {
			return d.at.pointee(d.value)
		}
	case outline.Call: // such as x.data_ptr<float>()
		if callee := n.Args[0].Code; callee.At(len(callee)-1) == ">" {
			return p.spell(callee[callee.AngleOpener(len(callee)-1)+1 : len(callee)-1])
		}
	}
	if star := declared.Index("*"); star > 0 {
		return p.spell(slices.DeleteFunc(slices.Clone(declared[:star]), func(t outline.Token) bool { return t.Text == "const" }))
	}
	return ""
}

// TensorSize returns a dimension of the tensor that an argument is an accessor of.
func (l *Launch) TensorSize(i, dimension int) *formula.Expr {
	return l.at.tensorOf(item(l.use.Args, i)).size(dimension)
}

// asserted lists the conditions of the assertions before a place.
func (p place) asserted() (conditions []*formula.Expr) {
	body := p.function.Body
	for i := range p.index {
		name := strings.ToLower(body.At(i))
		if body.At(i+1) != "(" || !strings.Contains(name, "assert") && name != "torch_check" || !p.encloses(i) {
			continue
		}
		pending := []*outline.Node{outline.Parse(body.Inside(i + 1).Until())}
		for ; len(pending) > 0; pending = pending[1:] {
			if n := pending[0]; n.Kind == outline.Binary && n.Text == "&&" {
				pending = append(pending, n.Args...)
			} else if condition := (place{p.frame, i}).number(n); condition != nil && condition.Op != "" {
				conditions = append(conditions, condition)
			}
		}
	}
	return conditions
}

// fact returns the device's variable that a member of cudaDeviceProp, or an attribute, stands for.
func (r *Reader) fact(name string) *formula.Expr {
	variable := func(name string, value int) *formula.Expr {
		v := r.Name(fmt.Sprint("device.", name), formula.Device)
		v.Value = float64(value)
		return formula.Of(v)
	}
	switch strings.ToLower(strings.TrimPrefix(name, "cudaDevAttr")) {
	case "multiprocessorcount":
		return variable("sms", r.device.SMs)
	case "maxthreadspermultiprocessor":
		return variable("threads_per_sm", r.device.ThreadsPerSM)
	case "sharedmemperblockoptin", "maxsharedmemoryperblockoptin":
		return variable("shared_per_block", r.device.SharedPerBlock)
	case "maxthreadsperblock":
		return formula.Int(r.device.ThreadsPerBlock)
	case "warpsize":
		return formula.Int(32)
	}
	return nil
}
