package ffi

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// PathArgument says which argument of a C function is a path, from 0. The function has at most three.
type PathArgument int

// ReportPaths loads the library at path, and has it call report before each of its calls to these functions
// of other libraries. It returns the names of those that the library uses. The rest of the process is not affected.
// A library must not have been loaded before, or the loader could still undo the change.
func ReportPaths(path string, functions map[string]PathArgument, report func(function, path string)) (used []string, err error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	slots, err := Library(handle).importSlots(path)
	if err != nil {
		return nil, fmt.Errorf("reading the imports of %s: %w", path, err)
	}
	for name, argument := range functions {
		slot := slots[name]
		if slot == nil {
			continue
		}
		pageSize := os.Getpagesize()
		page := unsafe.Add(unsafe.Pointer(slot), -int(uintptr(unsafe.Pointer(slot))%uintptr(pageSize)))
		if err := unix.Mprotect(unsafe.Slice((*byte)(page), pageSize), unix.PROT_READ|unix.PROT_WRITE); err != nil {
			return nil, fmt.Errorf("changing the imports of %s: %w", path, err)
		}
		original := *slot
		*slot = purego.NewCallback(func(a, b, c uintptr) uintptr {
			report(name, GoString((*byte)(pointer([]uintptr{a, b, c}[argument]))))
			result, _, _ := purego.SyscallN(original, a, b, c)
			return result
		})
		used = append(used, name)
	}
	return used, nil
}

// pointer converts an address outside Go's heap.
func pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// importSlots finds, by name, where the library keeps the address of each function that it imports.
func (l Library) importSlots(path string) (map[string]*uintptr, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	var base uintptr
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			base = uintptr(l.Find(symbol.Name)) - uintptr(symbol.Value)
			break
		}
	}
	section := file.Section(".rela.plt")
	if section == nil || base == 0 {
		return nil, fmt.Errorf("it has no import table")
	}
	relocations := make([]elf.Rela64, section.Size/uint64(unsafe.Sizeof(elf.Rela64{})))
	if err := binary.Read(section.Open(), file.ByteOrder, relocations); err != nil {
		return nil, err
	}
	slots := map[string]*uintptr{}
	for _, r := range relocations {
		if index := elf.R_SYM64(r.Info); index > 0 {
			slots[symbols[index-1].Name] = (*uintptr)(pointer(base + uintptr(r.Off)))
		}
	}
	return slots, nil
}
