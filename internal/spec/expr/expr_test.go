package expr

import (
	"fmt"
	"math/big"
	"os/exec"
	"strings"
	"testing"
	"time"

	"kerf/internal/testkit/kerftest"

	"pgregory.net/rapid"
)

var names = map[string]Value{"n": int64(1000), "x": 2.5, "name": "tile", "flags": []Value{int64(1), int64(2), int64(4)}}

func evaluate(text string) (Value, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return e.Eval(func(name string) (Value, error) {
		if v, ok := names[name]; ok {
			return v, nil
		}
		return nil, fmt.Errorf("%s is not defined", name)
	})
}

const oracle = `
import sys, warnings
warnings.simplefilter("ignore")
names = dict(n=1000, x=2.5, name="tile", flags=[1, 2, 4], ceil_div=lambda a, b: int(-(-a // b)), next_pow2=lambda a: min(2**k for k in range(99) if 2**k >= a))
def plain(v):
    if isinstance(v, complex): raise ValueError
    return [plain(i) for i in v] if isinstance(v, (list, tuple, range)) else v
for line in sys.stdin:
    try: print(repr(plain(eval(line, dict(names)))))
    except Exception: print("error")
`

func agreeWithPython(t *testing.T, cases []string) (errors int) {
	t.Helper()
	python := exec.Command("python3", "-c", oracle)
	python.Stdin = strings.NewReader(strings.Join(cases, "\n") + "\n")
	output, err := python.Output()
	wants := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(wants) != len(cases) {
		t.Fatalf("python3 gave %d answers to %d cases: %v", len(wants), len(cases), err)
	}
	for i, text := range cases {
		value, err := evaluate(text)
		got := Repr(value)
		if err != nil {
			got = "error"
			errors++
		}
		if got != wants[i] {
			t.Errorf("%s is %s (%v), and in Python %s", text, got, err, wants[i])
		}
	}
	return errors
}

func TestTableAgreesWithPython(t *testing.T) {
	agreeWithPython(t, strings.Split(strings.ReplaceAll(strings.TrimSpace(`
7 / 2; 7 // 2; -7 // 2; 7 // -2; -7 % 3; 7 % -3; -7.5 // 2; -7.5 % 2; 7.5 % -2; 0.0 % -1; 1 / 3; 6 / 3
1 / 0; 1 // 0; 1 % 0; 1.0 // 0; 0 ** -1; 0 ** 0; 0.0 ** 0; 1_0.2_5; 2 ** -1; -2 ** 2; (-2) ** 3; 2 ** 3 ** 2; 2 ** -2 ** 2; (-8) ** 0.5; 4 ** 0.5
2 ** 64; 2 ** 63 - 1 + 1; -2 ** 63 - 1; -(-2 ** 63); (-2 ** 63) // -1; 10 ** 30 // 7; 10 ** 30 % 7; 10 ** 30 / 7; 3037000500 * 3037000500
2 ** 53 + 1 == 2.0 ** 53; 2 ** 53 + 1 > 2.0 ** 53; (2 ** 53 + 1) / 1; 10.0 ** 400; 1e308 * 10; 10 ** 400 * 1.0
1 << 70; -1 >> 70; 1 << -1; ~5; -5 & 255; -5 | 2; -5 ^ 3; 1 | 2 & 3 ^ 4; 1 << 2 + 1; 1.0 << 2; ~1.5; 6 & 3 == 2
1 < 2 < 3; 1 < 3 < 2; 1 == 1.0 == True; 3 > 2 == 2; 1 < 0 < 1 / 0; 1 != 2 != 1; 1 < 'a'; 'a' < 'b'; [1, 2] < [1, 3]; 1 == 'a'
0 or 5; 3 and 0; 0 and 1 / 0; 1 or 1 / 0; not 0; not 1 == 2; not [] and 4; '' or name; None == None; None or 2
1 if 0 else 2; 1 if 1 else 1 / 0; 1 if 0 else 2 if 0 else 3; True + True; True & False; True | 2; -True; True * 2.5
2 in flags; 3 not in flags; 2.0 in flags; 'il' in name; 1 in 2; name in ['tile', 'row']; 4 in range(0, 10, 2); n % 8 in (0, 4)
[]; [1, 2,]; (1,); (); 1, 2; [[1, 2], [3]]; [1] + [2]; [0] * 3; 2 * [1, 2]; [1] * -1; flags[0]; flags[-1]; flags[3]; name[1]; name + 's'; name * 2
range(4); range(2, 11, 3); range(5, 0, -2); range(0); range(1, 2, 0); range(1.5); list(range(3)); len(flags); len(name); len(3)
[2 ** k for k in range(4)]; [k for k in range(10) if k % 3 == 0 if k]; [a * b for a in flags for b in range(a)]; [a + b for a, b in [(1, 2), (3, 4)]]
[n for n in flags] + [n]; max(k % 3 for k in flags); sum(k for k in flags); [a for a, b in [1]]; [[j for j in range(k)] for k in range(3)]
min(3, 1, 2); max(flags); min([]); max(1, 1.0); max(1.0, 1); min(1); min('b', 'a'); abs(-3); abs(-2.5); abs(True); abs('a')
int(2.9); int(-2.9); int('12'); int(True); int(1e20); int('x'); float(3); float('1e3'); sum([0.1, 0.2]); sum([])
ceil_div(n, 256); ceil_div(-n, 256); ceil_div(1024, 256); ceil_div(n, 0); ceil_div(7.5, 2)
next_pow2(n); next_pow2(1024); next_pow2(1025); next_pow2(2); next_pow2(1); next_pow2(0); next_pow2(-5); next_pow2(2**63 + 1); next_pow2(8.0); next_pow2(name)
0x1F; 0b101; 0o17; 1_000_000; 1e3; 1.5e-7; .5; 5.; 1e16; 123456789.125; 0.1 + 0.2; 010; 1__0; 0x; 1e
1 +; (1; 1 2; [1 for]; 1 if 2; a b; unknown; n = 3; 1 && 2; "it's" == 'it' + "'s"; +-+3; --n; x * 2
`), "; ", "\n"), "\n"))
}

func arithmetic(depth int) *rapid.Generator[string] {
	leaf := rapid.OneOf(
		rapid.Map(rapid.IntRange(0, 40), func(n int) string { return fmt.Sprint(n) }),
		rapid.Map(rapid.Uint64(), func(n uint64) string { return fmt.Sprint(n) }),
		rapid.SampledFrom([]string{"n", "x", "0.1", "1e18", "True", "False"}))
	if depth == 0 {
		return leaf
	}
	return rapid.Custom(func(t *rapid.T) string {
		part := func() string { return arithmetic(depth-1).Draw(t, "part") }
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "option") }
		switch rapid.IntRange(0, 9).Draw(t, "form") {
		case 0:
			return pick("-", "~", "+", "not ") + part()
		case 1:
			return "(" + part() + ")"
		case 2:
			return "(" + part() + " if " + part() + " else " + part() + ")"
		case 3:
			return pick("min", "max", "ceil_div") + "(" + part() + ", " + part() + ")"
		case 4:
			return "(" + pick("abs", "int", "-") + "(" + part() + ")" + pick(" ** 2", " << 7", " >> 3", " ** 0") + ")"
		}
		return part() + " " + pick("+", "-", "*", "/", "//", "%", "&", "|", "^", "<", "<=", "==", "!=", ">", "and", "or") + " " + part()
	})
}

func TestRandomExpressionsAgreeWithPython(t *testing.T) {
	cases := make([]string, 4000)
	for seed := range cases {
		cases[seed] = arithmetic(3).Example(seed)
	}
	if errors := agreeWithPython(t, cases); errors > len(cases)/2 {
		t.Errorf("%d of the cases are errors, which prove little", errors)
	}
}

func TestDivisionIdentities(t *testing.T) {
	kerftest.Property(t, func(t *rapid.T) {
		a := new(big.Int).Lsh(big.NewInt(rapid.Int64().Draw(t, "a")), rapid.UintRange(0, 40).Draw(t, "shift"))
		b := rapid.Int64().Filter(func(b int64) bool { return b != 0 }).Draw(t, "b")
		law := strings.NewReplacer("A", "("+a.String()+")", "B", fmt.Sprint("(", b, ")")).Replace(
			"A // B * B + A % B == A and (0 <= A % B < B or B < A % B <= 0) and ceil_div(A, B) == A // B + (A % B != 0)")
		if holds, err := evaluate(law); holds != true {
			t.Fatalf("%s is %v, %v", law, holds, err)
		}
	})
}

func TestReprParsesBack(t *testing.T) {
	kerftest.Property(t, func(t *rapid.T) {
		want := []Value{rapid.Int64().Draw(t, "int"), rapid.Float64Range(-1e300, 1e300).Draw(t, "float"), rapid.StringMatching(`[ -~\n\té]*`).Draw(t, "text")}
		if got, err := evaluate(Repr(want)); err != nil || Repr(got) != Repr(want) || !Equal(got, want) {
			t.Fatalf("%s came back as %s, %v", Repr(want), Repr(got), err)
		}
	})
}

func TestRunawaysAreRefused(t *testing.T) {
	for _, text := range []string{"2**10**10", "range(10**12)", "1 << 10**9", "[0] * 10**12", "'a' * 10**12",
		"[0 for a in range(10**5) for b in range(10**5) if 0]", strings.Repeat("(", 10000) + "1" + strings.Repeat(")", 10000), strings.Repeat("-", 100000) + "1"} {
		refused := make(chan error)
		go func() {
			_, err := evaluate(text)
			refused <- err
		}()
		select {
		case err := <-refused:
			if err == nil {
				t.Errorf("%.40s was computed", text)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%.40s is still running", text)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, seed := range []string{"ceil_div(n // 4, 256)", "[2**k for k in range(3) if k]", "1 < x <= 3 and name in ['a']", "'\\", "0x_"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := evaluate(text); err != nil && err.Error() == "" {
			t.Error("an error with no message")
		}
	})
}
