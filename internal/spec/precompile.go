package spec

import (
	"maps"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/suggest"
	"kerf/internal/device"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// cardFacts are the device.* names that differ between cards of one architecture. A bundle needs them pinned.
var cardFacts = map[string]func(*device.Info, int64){
	"device.sms":              func(d *device.Info, n int64) { d.SMs = int(n) },
	"device.threads_per_sm":   func(d *device.Info, n int64) { d.ThreadsPerSM = int(n) },
	"device.shared_per_block": func(d *device.Info, n int64) { d.SharedPerBlock = int(n) },
	"device.l2_bytes":         func(d *device.Info, n int64) { d.L2Bytes = n },
}

// PinFacts removes the device.* settings from --set arguments, and applies them to card.
func PinFacts(card *device.Info, settings []string) (facts space.Point, rest []string, err error) {
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		if !strings.HasPrefix(name, "device.") {
			rest = append(rest, setting)
			continue
		} else if cardFacts[name] == nil {
			return nil, nil, blame.Input.Errorf("--set %s: %s cannot be pinned%s", setting, name, suggest.Hint(name, slices.Sorted(maps.Keys(cardFacts))))
		}
		var value expr.Value
		if e, err := expr.Parse(text); err == nil && len(e.Names()) == 0 {
			value, _ = e.Eval(nil)
		}
		n, _ := value.(int64)
		if n <= 0 {
			return nil, nil, blame.Input.Errorf("--set %s: %s takes a positive whole number", setting, name)
		}
		cardFacts[name](card, n)
		facts = append(slices.DeleteFunc(facts, func(b space.Binding) bool { return b.Name == name }), space.Binding{Name: name, Value: n})
	}
	return facts, rest, nil
}

// Fact returns the value of a name such as device.sms, or nil.
func Fact(dev device.Info, name string) expr.Value {
	if fact := deviceFacts[name]; fact != nil {
		return fact(dev)
	}
	return nil
}

// UnpinnedFact returns a device.* name that the given name depends on and that is not pinned, or "".
func (s *Spec) UnpinnedFact(name string, pins space.Point) string {
	names := []string{name}
	for i := 0; i < len(names); i++ {
		if _, pinned := pins.Get(names[i]); pinned {
			continue
		} else if cardFacts[names[i]] != nil {
			return names[i]
		}
		uses := s.needs[names[i]]
		for _, axis := range slices.Concat(s.Problem, s.Params) {
			if slices.Contains(axis.Names, names[i]) {
				uses = axis.Values.Names()
			}
		}
		for _, name := range uses {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return ""
}

// NamesInTemplates lists the {names} that choose a file, a kernel, an option or a type.
func (s *Spec) NamesInTemplates() []string {
	texts := slices.Clone(s.Options)
	for _, b := range s.Buffers {
		texts = append(texts, b.Type, b.File, b.ExpectFile)
	}
	for _, l := range slices.Concat(s.Setup, s.Launches, s.Reference) {
		texts = append(texts, l.Source, l.Kernel)
	}
	var names []string
	for _, t := range texts {
		names = append(names, namesIn(t.Holes)...)
	}
	return names
}

// FilesVary reports whether two configurations of one variant may rest on different files.
func (s *Spec) FilesVary() bool {
	return slices.ContainsFunc(s.Versions(), func(v *Spec) bool {
		texts := slices.Clone(v.Options)
		for _, b := range v.Buffers {
			texts = append(texts, b.File, b.ExpectFile)
		}
		launches := slices.Concat(v.Setup, v.Launches, v.Reference)
		for _, l := range launches {
			texts = append(texts, l.Source)
			always := func(other Launch) bool { return !other.When.Given() && slices.Equal(other.Source.Text, l.Source.Text) }
			if !slices.ContainsFunc(launches, always) {
				return true
			}
		}
		return slices.ContainsFunc(texts, func(t Template) bool { return len(t.Holes) > 0 })
	})
}

// ForAnyCard returns the spec without the requirements that depend on an unpinned fact. Those are checked when the bundle runs.
func (s *Spec) ForAnyCard(pins space.Point) *Spec {
	wider := s.cloneVariants()
	drop := func(conditions []Expr, version *Spec) []Expr {
		return slices.DeleteFunc(slices.Clone(conditions), func(condition Expr) bool {
			return slices.ContainsFunc(condition.Names(), func(name string) bool { return version.UnpinnedFact(name, pins) != "" })
		})
	}
	for _, version := range s.Versions() {
		wider.Require = drop(wider.Require, version)
	}
	for _, v := range wider.Variants {
		v.Require = drop(v.Require, s.With(v))
	}
	return wider
}

// Unconditional returns the spec with no launch skipped, as some other problem may need it.
func (s *Spec) Unconditional() *Spec {
	all := s.cloneVariants()
	tables := []*[]Launch{&all.Setup, &all.Launches, &all.Reference}
	for _, v := range all.Variants {
		tables = append(tables, &v.Launches)
	}
	for _, table := range tables {
		*table = slices.Clone(*table)
		for i := range *table {
			(*table)[i].When = Expr{}
		}
	}
	return all
}

// UseBundledFile reads the data file at path from a bundle instead, and adds its digest to the spec's.
func (s *Spec) UseBundledFile(path, typeName, digest string, file datafile.File) {
	s.UseFile(path, typeName, file)
	s.amend(digest)
}
