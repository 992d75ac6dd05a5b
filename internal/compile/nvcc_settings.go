package compile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/reads"

	"github.com/kballard/go-shellquote"
)

// nvccVariables are those by which nvcc, or its host compiler, makes other code.
var nvccVariables = []string{
	"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "NV_NVVM_VERSION",
	"INCLUDES", "SYSTEM_INCLUDES", "CUDAFE_FLAGS", "NVVM_FLAGS", "OCG_FLAGS", "PTXAS_FLAGS",
	"CPATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
}

// nvccSettings is everything that affects nvcc, apart from its program and its headers.
type nvccSettings struct {
	environment []string
	words       []string  // of its options, wherever they come from
	states      reads.Set // of the variables, the options files and the host compiler
}

func readNVCCSettings(w workspace.Workspace, options []string) nvccSettings {
	// The host compiler's list of folders is read in English.
	s := nvccSettings{environment: append(w.Environ(), "LANGUAGE=C"), states: reads.Set{}}
	for _, name := range nvccVariables {
		if value := s.states.Add(w, reads.Variable(name)); value != "" {
			s.environment = append(s.environment, name+"="+value)
		}
	}
	s.addWords(slices.Concat(splitWords(w.Getenv("NVCC_PREPEND_FLAGS")), options, splitWords(w.Getenv("NVCC_APPEND_FLAGS"))))
	named := append([]string{cmp.Or(w.Getenv("NVCC_CCBIN"), "gcc")}, optionValues(s.words, "-ccbin", "--compiler-bindir")...)
	host := named[len(named)-1]
	if w.IsFolder(host) {
		host = filepath.Join(host, "gcc")
	}
	s.states.Add(w, reads.Program(host))
	return s
}

// addWords follows the options files of nvcc and of the host compiler.
func (s *nvccSettings) addWords(words []string) {
	s.words = append(s.words, words...)
	files := optionValues(words, "-optf", "--options-file")
	for _, word := range slices.Concat(words, optionValues(words, "-Xcompiler", "--compiler-options")) {
		if path, is := strings.CutPrefix(word, "@"); is {
			files = append(files, path)
		}
	}
	for _, path := range files {
		if _, seen := s.states[reads.File(path)]; !seen && s.states.AddPath(path) {
			text, _ := os.ReadFile(path) // nvcc will say what is wrong
			s.addWords(splitWords(string(text)))
		}
	}
}

// splitWords passes over text that it cannot split, since nvcc will say what is wrong with it.
func splitWords(text string) []string {
	words, _ := shellquote.Split(text)
	return words
}

// optionValues returns the items of the comma-separated lists that follow these flags.
func optionValues(words []string, flags ...string) (values []string) {
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		if slices.Contains(flags, flag) && value != "" {
			values = append(values, strings.Split(value, ",")...)
		}
	}
	return values
}
