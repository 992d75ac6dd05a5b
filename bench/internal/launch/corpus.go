package launch

import (
	"flag"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// PartsBesideCorpus runs the parts that the command line names, in a new folder with the files under inputs and a link named corpus.
// It first makes both paths absolute.
func PartsBesideCorpus(parts map[string]func(), inputs fs.FS, kerf, corpus *string) {
	if *corpus == "" || flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(name string) bool { return parts[name] == nil }) {
		log.Fatal("give -corpus, and any of ", strings.Join(slices.Sorted(maps.Keys(parts)), ", "))
	}
	*kerf, _ = filepath.Abs(*kerf)
	*corpus, _ = filepath.Abs(*corpus)
	dir, err := os.MkdirTemp("", "kerf-bench-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	specs, _ := fs.Sub(inputs, "inputs")
	for _, err := range []error{os.CopyFS(dir, specs), os.Symlink(*corpus, filepath.Join(dir, "corpus")), os.Chdir(dir)} {
		if err != nil {
			log.Fatal(err)
		}
	}
	for _, name := range flag.Args() {
		parts[name]()
	}
}
