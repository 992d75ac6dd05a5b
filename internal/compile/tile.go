package compile

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/ptx/cubin"

	"github.com/ianlancetaylor/demangle"
)

// CheckTile is an error if Tile kernels cannot run on the target, whichever compilers are installed.
func (t Target) CheckTile() error {
	const leastCC, leastDriver = 80, 13
	switch {
	case t.CC < leastCC:
		return blame.Environment.Errorf("Tile kernels need sm_%d or later, not sm_%d", leastCC, t.CC)
	case t.DriverMajor != 0 && t.DriverMajor < leastDriver:
		return blame.Environment.Errorf("Tile kernels need a driver for CUDA %d (release 580 or later), and this one is for CUDA %d", leastDriver, t.DriverMajor)
	}
	return nil
}

// tools is a toolkit, with what a cache key needs to know of it.
type tools struct {
	kit      *toolkit.Toolkit
	identity string
	nvcc     func() executable
}

// tileFinder looks for the Tile toolkit once, and only for a source that needs it, since that searches the whole machine.
type tileFinder struct {
	once  sync.Once
	found tools
	err   error
}

func (f *tileFinder) find(w workspace.Workspace, target Target) (tools, error) {
	f.once.Do(func() { f.found, f.err = findTileTools(w, target) })
	return f.found, f.err
}

func findTileTools(w workspace.Workspace, target Target) (tools, error) {
	if err := target.CheckTile(); err != nil {
		return tools{}, err
	}
	kit, err := toolkit.FindTile(w)
	if err != nil {
		return tools{}, err
	}
	nvcc := executableAt(kit.OwnNVCC())
	return tools{kit, kit.Identity() + executableAt(kit.TileIRAS()).identity, func() executable { return nvcc }}, nil
}

// TileToolkit is the toolkit that compiles sources with Tile kernels, or nil.
func (c *Compiler) TileToolkit(w workspace.Workspace) *toolkit.Toolkit {
	t, _ := c.tile.find(w, c.target)
	return t.kit
}

// enableTile adapts a program's requests to a source with Tile kernels. These
// and the ordinary ones have separate images, and a Unit asks for one of the two.
func (p *program) enableTile(unit Unit, kit *toolkit.Toolkit, cc int) {
	rest, forAssembler := cutAssemblerOptions(p.main.Program.Options)
	p.main.Program.Options = append(rest, "-enable-tile")
	p.nvcc.Program.Options = append(slices.Clone(p.nvcc.Program.Options), "--enable-tile")
	if !unit.Tile {
		p.main.Program.Options = append(p.main.Program.Options, "-simt-only") // nvcc's -cubin and -ptx imply it
		return
	}
	// The assembler takes no suffix, and uses the card's own instructions all the same.
	arch := fmt.Sprint("-arch=sm_", cc)
	p.main.Program.Options = append(p.main.Program.Options, fmt.Sprint("-arch=compute_", cc))
	p.main.Tile = &tileStep{Command: slices.Concat([]string{kit.TileIRAS(), arch}, forAssembler)}
	p.nvcc.Program.Options = append(p.nvcc.Program.Options, arch)
	p.nvcc.Tile = &tileStep{}
}

// cutAssemblerOptions takes out what is for tileiras, as nvcc spells it.
func cutAssemblerOptions(options []string) (rest, forAssembler []string) {
	for i := 0; i < len(options); i++ {
		flag, value, joined := strings.Cut(options[i], "=")
		if flag != "-Xtileiras" && flag != "--tileiras-options" {
			rest = append(rest, options[i])
			continue
		}
		if !joined && i+1 < len(options) {
			i++
			value = options[i]
		}
		forAssembler = append(forAssembler, strings.Split(value, ",")...)
	}
	return rest, forAssembler
}

// tileStep makes a request one for the cubin of its Tile kernels.
type tileStep struct {
	Command []string // tileiras and its options; nvcc runs that itself
}

// withoutToolkits drops the variables that would have tileiras take its libraries from another release.
func withoutToolkits(environment []string) []string {
	return slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "CUDA_HOME" || name == "CUDA_PATH" || name == "CUDA_ROOT"
	})
}

// assembleTile turns NVRTC's Tile IR into a cubin.
func (w *compileWorker) assembleTile(r *request, ir []byte, front *output) (*output, error) {
	dir, err := w.folderWith("program.tilebc", ir)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	out, err := execute(dir, withoutToolkits(os.Environ()), append(r.Tile.Command, "program.tilebc", "-o", "program.cubin"))
	if err != nil {
		return nil, err
	}
	out.Log, out.Lowered = front.Log+out.Log, front.Lowered
	if out.OK {
		out.Cubin, err = os.ReadFile(filepath.Join(dir, "program.cubin"))
	}
	return out, err
}

// Device code may not take the address of anything in a Tile program. So the
// variable that holds it is the host's, and its assembly shows the name.
var hostAddress = lazy.Regexp(`kerf_name_(\d+):.*\n\s*\.\w+\s+([\w$]+)`)

// readTileCubin takes what `nvcc -c --keep -Xcompiler -S` left in dir.
func (out *output) readTileCubin(dir string, names []string) (err error) {
	if out.Cubin, err = os.ReadFile(filepath.Join(dir, "program.tile.cubin")); err != nil {
		return fmt.Errorf("nvcc left no Tile cubin: %w", err)
	}
	file, err := cubin.Open(out.Cubin)
	if err != nil {
		return fmt.Errorf("reading nvcc's Tile cubin: %w", err)
	}
	assembly, err := os.ReadFile(filepath.Join(dir, "program.o"))
	for _, m := range hostAddress().FindAllSubmatch(assembly, -1) {
		// The two sides mangle a static name differently.
		onHost := demangle.Filter(string(m[2]))
		at := slices.IndexFunc(file.Symbols, func(s elf.Symbol) bool { return demangle.Filter(s.Name) == onHost })
		if i, _ := strconv.Atoi(string(m[1])); i < len(names) && at >= 0 {
			out.Lowered[names[i]] = file.Symbols[at].Name
		}
	}
	out.PTX = nil // it holds the other kernels
	return err
}

// dropOtherImage removes the symbols that are in the other image of a source with Tile kernels. A kernel there is an error.
func (b *Binary) dropOtherImage(unit Unit) error {
	holds := func(symbol string) bool { return symbol != "" && bytes.Contains(b.Image, []byte(symbol)) }
	for name, symbol := range b.Symbols {
		if !holds(symbol) {
			delete(b.Symbols, name)
		}
	}
	for name, kernel := range b.Kernels {
		if !holds(kernel.Symbol) {
			return &Error{Name: name, Message: fmt.Sprintf("kerf cannot tell whether %s is a Tile kernel: in %s, declare it once, and not through a macro", name, unit.Source.Path)}
		}
	}
	return nil
}
