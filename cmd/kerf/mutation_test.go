package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kerf/internal/result"
)

// mutations are the kinds of mistake: what each looks for in a line of code, and what it puts there.
var mutations = []struct{ kind, pattern, replacement string }{
	{"index", `(\w\[[^\]]*[a-z][^\]]*)\]`, "$1 + 1]"},
	{"index", `(\w\[[^\]]*[a-z][^\]]*)\]`, "$1 ^ 1]"},
	{"index", `\b(threadIdx|blockIdx|blockDim|gridDim|size|v)\.x`, "$1.y"},
	{"index", `\b(threadIdx|blockIdx|blockDim|size|v)\.[yzw]`, "$1.x"},
	{"index", ` % `, " / "},
	{"bound", ` < ([\w.]+)`, " < $1 - 1"},
	{"bound", ` < `, " <= "},
	{"bound", ` >= ([\w.]+)`, " >= $1 - 1"},
	{"bound", `\b(int \w+|sum|mine) = 0\b`, "$1 = 1"},
	{"sign", ` \+ `, " - "},
	{"sign", ` - `, " + "},
	{"sign", `(\]|sum|mine) \+= `, "$1 -= "},
	{"term", ` [-+] [\w.]+\b([^\[(]|$)`, "$1"},
	{"term", ` \* [\w.]+\b([^\[(]|$)`, "$1"},
	{"term", `(\]|sum|mine) [+*]= `, "$1 = "},
	{"store", `(\b[\w.]+(\[[^;=]*\])+ \+?= |atomicAdd\()`, "if (false) $1"},
	{"store", `(\b[\w.]+(\[[^;=]*\])+ \+?= |atomicAdd\()`, "if (threadIdx.x != 0 || blockIdx.x != 0) $1"},
}

type mutant struct{ kind, line, source string }

// mutantsOf returns a source with each mistake at each place where it can be made.
func mutantsOf(source string) (mutants []mutant) {
	lines := strings.Split(source, "\n")
	for at, line := range lines {
		if regexp.MustCompile(`^\s*(//|#|template|__shared__)`).MatchString(line) {
			continue
		}
		for _, m := range mutations {
			pattern := regexp.MustCompile(m.pattern)
			for _, match := range pattern.FindAllStringSubmatchIndex(line, -1) {
				changed := slices.Clone(lines)
				changed[at] = line[:match[0]] + string(pattern.ExpandString(nil, m.replacement, line, match)) + line[match[1]:]
				mutants = append(mutants, mutant{m.kind, strings.TrimSpace(changed[at]), strings.Join(changed, "\n")})
			}
		}
	}
	return mutants
}

// mutated lists the examples that the emulator runs, each with one configuration, its output, and how many mutants it gets.
var mutated = []struct {
	name, settings, output string
	rtol                   float64
	updated                bool
	mutants                int
}{
	{"relu", "n=1027 VEC=4 UNROLL=2 STREAM_LOADS=false STREAM_STORES=false BLOCK=64", "y", 1e-4, false, 35},
	{"sgemm", "m=36 n=40 k=12 BM=32 BN=32 BK=8 TM=4 TN=2", "c", 1e-4, false, 75},
	{"softmax", "ROWS_PER_BLOCK=4 FAST_MATH=-use_fast_math", "y", 1.6e-2, false, 25},
	{"splitk", "m=20 n=24 k=70 TILE=16 SPLITS=2", "c", 1e-4, false, 70},
	{"stencil", "width=40 height=12 ACROSS=32 DOWN=8", "filtered", 1e-4, false, 50},
	{"reduce", "n=5011 BLOCK=128 PER_THREAD=4", "total", 1e-4, false, 12},
	{"spmv", "rows=100 per_row=4 LANES=4 BLOCK=128", "y", 1e-4, true, 12},
}

const printing = `
template <class T> __global__ void print(const T* values, int n) {
  for (int i = 0; i < n; i++) printf("%.9g ", (double)(float)values[i]);
}`

// kerf's verdict on each mutant is held to a comparison made here, from the values that the mutant and the original print.
func TestNoMutantThatMovesAnOutputIsOK(t *testing.T) {
	t.Parallel()
	variables, random := environment(t), rand.New(rand.NewPCG(1, 2))
	planted, stopped, moved, kinds := 0, 0, 0, map[string]int{}
	for _, example := range mutated {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("../../examples/"+example.name)); err != nil {
			t.Fatal(err)
		}
		source, _ := os.ReadFile(filepath.Join(dir, example.name+".cu"))
		mutants := mutantsOf(string(source))
		random.Shuffle(len(mutants), func(i, k int) { mutants[i], mutants[k] = mutants[k], mutants[i] })
		mutants = append([]mutant{{source: string(source)}}, mutants[:min(len(mutants), example.mutants)]...)
		for i, m := range mutants {
			os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s%d.cu", example.name, i)), []byte(m.source+printing), 0o666)
		}
		path := filepath.Join(dir, example.name+".toml")
		text, _ := os.ReadFile(path)
		element := map[bool]string{false: "float", true: "__nv_bfloat16"}[example.name == "softmax"]
		print := fmt.Sprintf("\n[[launch]]\nkernel = 'print<%s>'\ngrid = 1\nblock = 1\nargs = ['%s', 'len(%[2]s)']\n", element, example.output)
		edited := strings.NewReplacer(example.name+`.cu"`, example.name+`{MUTANT}.cu"`, "[params]", fmt.Sprintf("[params]\nMUTANT = 'range(%d)'", len(mutants))).Replace(string(text))
		if example.updated {
			edited = strings.Replace(edited, "[[launch]]", print+"[[launch]]", 1)
		}
		os.WriteFile(path, []byte(edited+print), 0o666)
		args := []string{"tune", path, "--device", "cpu"}
		for setting := range strings.FieldsSeq(example.settings) {
			args = append(args, "--set", setting)
		}
		report, _ := kerf(t, variables, args...)

		original := report.Results[0]
		if original.Status != result.OK {
			t.Fatalf("%s is %s with no mistake: %s", example.name, original.Status, original.Message)
		}
		want := printedValues(original)
		var first []float64
		if example.updated {
			first, want = want[:len(want)/2], want[len(want)/2:]
		}
		tolerances := documentedTolerances(want, first, example.rtol)
		for i, r := range report.Results[1:] {
			if r.Status == result.CompileError {
				continue
			}
			m, got := mutants[i+1], printedValues(r)
			planted++
			kinds[m.kind]++
			if r.Status == result.Fault || r.Status == result.LaunchError {
				stopped++ // so it has no output
				continue
			}
			got = got[len(first):]
			for k := range want {
				if !math.IsNaN(want[k]) && !(math.Abs(got[k]-want[k]) <= 2*tolerances[k]) {
					moved++
					if r.Status.Passed() {
						t.Errorf("%s is %s with %q, though %s[%d] is %v and not %v", example.name, r.Status, m.line, example.output, k, got[k], want[k])
					}
					break
				}
			}
		}
	}
	t.Logf("%d mistakes compiled (%v): %d faulted, and %d moved an output", planted, kinds, stopped, moved)
	if stopped+moved < 200 || len(kinds) < 5 {
		t.Errorf("only %d mistakes had an effect, of the kinds %v", stopped+moved, kinds)
	}
}

func printedValues(r *result.Result) (values []float64) {
	for word := range strings.FieldsSeq(r.Output) {
		value, err := strconv.ParseFloat(word, 64)
		if err != nil {
			value = math.NaN() // printf gives it a sign
		}
		values = append(values, value)
	}
	return values
}

// documentedTolerances follows docs/trials.md, for an answer with no sentinel. first is nil unless the buffer is updated in place.
func documentedTolerances(want, first []float64, rtol float64) []float64 {
	median := func(of func(int) float64) float64 {
		var sizes []float64
		for i := range want {
			if size := math.Abs(of(i)); size > 0 {
				sizes = append(sizes, size)
			}
		}
		slices.Sort(sizes)
		return sizes[(len(sizes)-1)/2]
	}
	tolerances, typical := make([]float64, len(want)), median(func(i int) float64 { return want[i] })
	for i := range want {
		tolerances[i] = rtol * (typical + math.Abs(want[i]))
	}
	if first != nil {
		update := func(i int) float64 { return math.Abs(want[i] - first[i]) }
		typical = median(update)
		for i := range want {
			size, ulp := typical+update(i), 0x1p-23*math.Abs(want[i])
			tolerances[i] = min(tolerances[i], rtol*size+max(4*ulp, min(128*ulp, size/8)))
		}
	}
	return tolerances
}
