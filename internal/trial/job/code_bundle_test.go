package job

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/bundle"
	"kerf/internal/device/cpu"
	"kerf/internal/spec/searchspace"
	"kerf/internal/spec/tomlspec"
	"kerf/internal/testkit/kerftest"
	"kerf/internal/trial"
)

func openSample(t testing.TB) *bundle.Bundle {
	b, err := bundle.Open(workspace.Workspace{}, "../../compile/bundle/testdata/format1.kerf")
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Old bundles hold the tools as they were, so today's trial must call them in just that way.
func TestToolsKeepTheirParameters(t *testing.T) {
	b := openSample(t)
	parameter := regexp.MustCompile(`\.param (\.align \d+ )?\.[a-z](\d+)[^,\[]*(\[\d+\])?`)
	sizes := func(ptx []byte, name string) (list string) {
		_, entry, _ := strings.Cut(string(ptx), ".entry "+name+"(")
		entry, _, _ = strings.Cut(entry, ")")
		for _, m := range parameter.FindAllStringSubmatch(entry, -1) {
			list += m[2] + m[3] + " "
		}
		return list
	}
	tools := b.Targets["cpu"].Tools
	for i, text := range trial.ToolboxSources() {
		now := kerftest.PTX(t, text, "-std=c++17", "-default-device")
		for _, name := range trial.ToolNames()[i] {
			if first := trial.ToolNames()[i][0]; tools[name] != "" && tools[name] != tools[first] {
				t.Errorf("%s now shares a program with %s, which it does not in bundles", name, first)
			}
			if then, err := b.Image(tools[name]); err == nil && sizes(then, name) != sizes(now, name) {
				t.Errorf("%s took %sbits, and now takes %s: give it a new name", name, sizes(then, name), sizes(now, name))
			}
		}
	}
	if check, _ := b.Image(tools["kerf_check"]); sizes(check, "kerf_check") == "" {
		t.Error("no parameters were read")
	}
}

// FuzzManifest takes whatever Manifest is accepted as far as the Jobs.
func FuzzManifest(f *testing.F) {
	b := openSample(f)
	delete(b.Targets, "cuda")
	seed, _ := json.Marshal(b.Manifest)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, manifest []byte) {
		jobs, dev := 0, cpu.Describe(cpu.DefaultCC)
		s, _ := tomlspec.Parse(workspace.Workspace{}, "sample.toml", b.SpecText)
		axes, _ := searchspace.Parse("sample.conf", b.SpaceText)
		s.UseAxes(axes)
		if b.Decode(manifest) == nil && b.Targets[dev.Kind] != nil {
			for _, data := range b.Data {
				file, _ := b.File(data)
				s.UseBundledFile(data.Path, data.Type, data.Digest, file)
			}
			problems, _ := s.Problems(dev, nil)
			configurations, _ := s.Space(dev, problems[0], nil)
			builder := &Builder{Code: NewBundled(b, dev), Convention: Declared{}}
			for params := range configurations.All(t.Context()) {
				plan, err := s.Plan(dev, problems[0], params)
				if err != nil {
					continue
				}
				if pending, err := builder.NewJob(plan); err == nil {
					if _, _, err := pending.Wait(t.Context()); err == nil {
						jobs++
					}
				}
			}
		}
		if string(manifest) == string(seed) && jobs != 4 {
			t.Errorf("the sample gives %d jobs", jobs)
		}
	})
}
