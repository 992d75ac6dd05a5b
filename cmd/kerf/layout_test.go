package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the folders of internal/ from the top. A package may import its own layer and those below.
var layers = []string{"cli", "server", "engine", "record", "trial", "compile", "result", "spec", "device", "ptx", "base"}

// sourceFiles parses the product's code, by its path in internal/.
func sourceFiles(t *testing.T) map[string]*ast.File {
	const root = "../../internal"
	files := map[string]*ast.File{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".go" && !strings.HasSuffix(path, "_test.go") && !strings.Contains(path, "testdata/") {
			files[path], err = parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, parser.ParseComments)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatal(len(files), err)
	}
	return files
}

func layerOf(path string) string {
	layer, _, _ := strings.Cut(path, "/")
	return layer
}

func TestImportsFollowTheLayers(t *testing.T) {
	for path, file := range sourceFiles(t) {
		from := slices.Index(layers, layerOf(path))
		if layerOf(path) == "testkit" {
			continue
		} else if from < 0 {
			t.Errorf("%s is in no layer", path)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imported, isOwn := strings.CutPrefix(imported, "kerf/internal/")
			isFrontEnd := from < slices.Index(layers, "engine")
			goesRound := slices.Contains([]string{"trial", "compile", "device", "ptx"}, layerOf(imported)) || strings.HasPrefix(imported, "engine/") && imported != "engine/event"
			if isOwn && slices.Index(layers, layerOf(imported)) < from {
				t.Errorf("%s imports %s, which is not below it", path, imported)
			} else if isOwn && isFrontEnd && goesRound {
				t.Errorf("%s imports %s: a front end goes through the engine's own methods", path, imported)
			}
		}
	}
}

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	described := map[string]bool{}
	for path, file := range sourceFiles(t) {
		described[filepath.Dir(path)] = described[filepath.Dir(path)] || strings.HasPrefix(file.Doc.Text(), "Package "+file.Name.Name+" ")
	}
	for dir, has := range described {
		if !has {
			t.Errorf("%s has no package comment", dir)
		}
	}
}

// A server runs the requests of many callers, so none may leave its mark on the process.
func TestNothingChangesTheProcessState(t *testing.T) {
	// NVRTC reads relative paths itself, in a worker of its own.
	allowed := map[string]string{"compile/nvrtc.go": "Chdir"}
	for path, file := range sourceFiles(t) {
		for node := range ast.Preorder(file) {
			call, _ := node.(*ast.SelectorExpr)
			if call != nil && layerOf(path) != "testkit" && allowed[path] != call.Sel.Name &&
				slices.Contains([]string{"Chdir", "Fchdir", "Setenv", "Unsetenv", "Clearenv"}, call.Sel.Name) {
				t.Errorf("%s calls %s: use the request's Workspace", path, call.Sel.Name)
			}
		}
	}
}

// A mistake in a lazy expression would otherwise show only on the path that uses it.
func TestLazyExpressionsCompile(t *testing.T) {
	count := 0
	for path, file := range sourceFiles(t) {
		for node := range ast.Preorder(file) {
			call, _ := node.(*ast.CallExpr)
			if call == nil || types.ExprString(call.Fun) != "lazy.Regexp" {
				continue
			}
			expression, err := strconv.Unquote(types.ExprString(call.Args[0]))
			if err != nil {
				continue // It is not one literal.
			}
			count++
			_, err = regexp.Compile(expression)
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if count == 0 {
		t.Error("no expression was found")
	}
}
