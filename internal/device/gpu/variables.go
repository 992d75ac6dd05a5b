package gpu

import (
	"debug/elf"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kerf/internal/device"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
)

// ListVariables reads the names from the image, since the driver cannot list them.
func (m *module) ListVariables() (variables []device.Variable, err error) {
	names, err := variableNames(m.image)
	if err != nil {
		return nil, device.Errorf(device.Refused, "listing the module's variables: %v", err)
	}
	for _, name := range slices.DeleteFunc(names, ptx.IsCompilerConstant) {
		at, bytes, err := m.Variable(name)
		if err != nil {
			return nil, fmt.Errorf("finding the variable %s: %w", name, err)
		}
		variables = append(variables, device.Variable{Name: name, At: at, Bytes: bytes})
	}
	return variables, nil
}

func variableNames(image []byte) (names []string, err error) {
	if !strings.HasPrefix(string(image[:min(len(image), len(elf.ELFMAG))]), elf.ELFMAG) {
		parsed, err := ptx.Parse(image)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(parsed.Variables, func(_ string, v *ptx.Variable) bool { return v.Extern || v.Space != "global" && v.Space != "const" })
		return slices.Sorted(maps.Keys(parsed.Variables)), nil
	}
	file, err := cubin.Open(image)
	if err != nil {
		return nil, err
	}
	for _, s := range file.Variables() {
		names = append(names, s.Name)
	}
	return names, nil
}
