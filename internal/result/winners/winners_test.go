package winners

import (
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/result"
	"kerf/internal/spec/space"
	"kerf/internal/spec/tomlspec"
)

func TestHostCodeAndPythonHaveNoLaunchesToExport(t *testing.T) {
	s, err := tomlspec.Parse(workspace.Workspace{}, "k.toml", `source = "k.cu"
variant = [{ name = "called", launch = [{ call = "run()" }] }, { name = "rival", python = "r.py:f" }]`)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"called", "rival"} {
		winner := &result.Result{Variant: name, Params: space.Point{{Name: "variant", Value: name}}, Time: &result.Time{}}
		var text strings.Builder
		err := (&Table{Spec: s, Winners: []result.Winner{{Result: winner}}}).WriteJSON(&text)
		if err != nil || !strings.Contains(text.String(), name) || strings.Contains(text.String(), "launches") {
			t.Errorf("%s: %v\n%s", name, err, &text)
		}
	}
}
