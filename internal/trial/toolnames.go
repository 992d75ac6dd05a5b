package trial

// ToolNames lists the kernels in each of ToolboxSources.
//
// Bundles carry these kernels, and find them by name. So a name keeps its
// arguments and its meaning for good: a change takes a new name, and the trial
// must go on working with the old one.
func ToolNames() (names [][]string) {
	for _, program := range toolbox {
		names = append(names, program.kernels)
	}
	return names
}
