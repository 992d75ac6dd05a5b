package diagnose

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/ptx/cubin"
	"kerf/internal/result"
)

// Disassembler runs nvdisasm.
type Disassembler struct {
	workspace workspace.Workspace
	path      string
}

// FindDisassembler's error says how to install one.
func FindDisassembler(w workspace.Workspace) (*Disassembler, error) {
	path, err := toolkit.FindNVDisasm(w)
	if err != nil {
		return nil, err
	}
	return &Disassembler{w, path}, nil
}

// addSASS puts each launch's machine code into its Lines, if there is a Disassembler. A failure is a note, since the diagnosis stands without it.
func (s *diagnosis) addSASS(ctx context.Context) error {
	if s.disassembler == nil || s.result == nil || s.result.Diagnosis == nil {
		return nil
	}
	for _, l := range s.launches {
		var image []byte
		if _, listing := s.Listing(l.call.Image); listing != nil {
			image = listing.Cubin
		}
		code, err := s.disassembler.disassemble(ctx, image, l.functionNames())
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.note(fmt.Sprintf("no machine code is shown for %s: %v", l.call.Name, err))
		}
		l.addToLines(code)
	}
	return nil
}

// disassemble takes only the named functions, since a library's cubin can hold thousands.
func (d *Disassembler) disassemble(ctx context.Context, image []byte, functions []string) ([]cubin.Disassembled, error) {
	var options []string
	if file, err := cubin.Open(image); err == nil {
		options = file.DisassemblerOptions(functions)
	}
	if options == nil {
		return nil, errors.New("kerf has no cubin of it for this card")
	}
	// nvdisasm cannot read a pipe.
	file, err := os.CreateTemp("", "kerf-*.cubin")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(image)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	var log strings.Builder
	command := d.workspace.Command(ctx, d.path, append(options, file.Name())...)
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		reason, _, _ := strings.Cut(log.String(), "\n")
		return nil, fmt.Errorf("%s failed (%v): %s; if it is too old, run `kerf setup --sass --force`", d.path, err, strings.Join(strings.Fields(reason), " "))
	}
	return cubin.ReadDisassembly(string(output)), nil
}

// addToLines adds a Line with no counts for code that never ran.
func (l *launch) addToLines(code []cubin.Disassembled) {
	places := l.placesByPTXLine()
	ptxLines := slices.Sorted(maps.Keys(places))
	for _, in := range code {
		// A statement of the PTX, such as a call, can take several lines.
		place := result.Place{File: l.declaration.File}
		if after, _ := slices.BinarySearch(ptxLines, in.PTXLine+1); after > 0 {
			place = places[ptxLines[after-1]]
		}
		at, counted := slices.BinarySearchFunc(l.Lines, place, func(line result.Line, p result.Place) int { return model.ComparePlaces(line.Place, p) })
		if !counted {
			line := result.Line{Place: place}
			if l.module != nil {
				line.Code = l.module.text(place)
			}
			l.Lines = slices.Insert(l.Lines, at, line)
		}
		l.Lines[at].SASS = append(l.Lines[at].SASS, in.Offset+"  "+in.Text)
	}
}

// placesByPTXLine covers the kernel's instructions, and the heads of functions, to which ptxas gives the code that sets up a stack.
func (l *launch) placesByPTXLine() map[int]result.Place {
	if l.module == nil {
		return nil
	}
	kernel := l.kernel.Function
	places := map[int]result.Place{kernel.Line: l.declaration}
	for _, f := range l.module.WithCallees(kernel) {
		if f != kernel && len(f.Body) > 0 {
			places[f.Line] = l.Places[&f.Body[0]]
		}
		for i := range f.Body {
			places[f.Body[i].Line] = l.Places[&f.Body[i]]
		}
	}
	return places
}
