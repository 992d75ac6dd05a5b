package expr

import "testing"

func TestQuickIsUnsureOrRight(t *testing.T) {
	cases := []string{"1 < n <= 1000 < 2000", "name == 'tile'", "0 and name", "n % 0", "-7 // 2", "2**53 + 1 > 2**53", "9007199254740993 > 9007199254740992",
		"94906267 * 94906267 % 2", "96 % (n / 125) == 0", "n in [1000]", "min([n])", "0 / 0 < 1 or 1"}
	for seed := range 4000 {
		cases = append(cases, arithmetic(3).Example(seed))
	}
	sure := 0
	for _, text := range cases {
		e, err := Parse(text)
		if err != nil {
			continue
		}
		got := e.Quick(func(name string) Quick { return QuickConstant(names[name]) })(nil)
		if got != got {
			continue
		}
		sure++
		if want, err := evaluate(text); err != nil || !Equal(got, want) {
			t.Errorf("%s is %v, %v, but its short cut gives %v", text, want, err, got)
		}
	}
	if sure < len(cases)/10 {
		t.Errorf("the short cut was sure of only %d cases", sure)
	}
}
