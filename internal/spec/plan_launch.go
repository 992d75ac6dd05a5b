package spec

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/device"
	"kerf/internal/spec/expr"
)

// maxBlocksPerSM is the most that any card holds.
const maxBlocksPerSM = 32

func (s *scope) launches(launches []Launch, p *Plan) (plans []LaunchPlan) {
	for _, l := range launches {
		if !s.truth(l.When, true) {
			continue
		}
		if f := l.Python; f != nil {
			plans = append(plans, LaunchPlan{Python: f, Source: s.spec.Resolve(f.File), SourcePos: f.Pos, KernelPos: f.Pos})
			continue
		}
		plan := LaunchPlan{
			Source: s.spec.Resolve(s.text(l.Source)), SourcePos: l.Source.Pos, OwnSource: l.OwnSource,
			Kernel: s.text(l.Kernel), Call: s.cxx(l.Call), KernelPos: cmp.Or(l.Kernel.Pos, l.Call.Pos),
			ArgsPos: l.ArgsPos,
			Shape: Shape{
				Grids:       s.grids(l.Grid),
				Block:       s.dim3(l.Block),
				Cluster:     s.dim3(l.Cluster),
				Shared:      int(s.whole(l.Shared, 0, 0, maxLength)),
				Carveout:    int(s.whole(l.Carveout, device.DriverCarveout, device.DriverCarveout, maxLength)),
				Cooperative: s.truth(l.Cooperative, false),
				Zero:        l.Zero,
			},
		}
		if plan.Shape.Cluster == (device.Dim3{1, 1, 1}) {
			plan.Shape.Cluster = device.Dim3{}
		}
		if bytes := plan.Shape.Carveout; bytes > 100 && s.device.SharedPerSM > 0 {
			plan.Shape.Carveout = min(100, int(math.Ceil(100*float64(bytes)/float64(s.device.SharedPerSM))))
		}
		for _, arg := range l.Args {
			plan.Args = append(plan.Args, s.arg(arg, p))
		}
		plans = append(plans, plan)
	}
	return plans
}

// cxx is text for C++ code, which spells the truth values in its own way.
func (s *scope) cxx(t Template) string {
	var text strings.Builder
	for i, part := range t.Text {
		text.WriteString(part)
		if i == len(t.Holes) {
			break
		}
		value := s.value(t.Holes[i])
		if truth, is := value.(bool); is {
			value = strconv.FormatBool(truth)
		}
		text.WriteString(expr.Text(value))
	}
	return text.String()
}

// assignOptions keeps a variant's own options from the reference, so that the right answer is the same for all.
// A setup in the variant's source does get them, since it shares that source's variables with the launches.
func (s *scope) assignOptions(p *Plan) {
	assign := func(launches []LaunchPlan, options []Template) {
		if !slices.ContainsFunc(launches, func(l LaunchPlan) bool { return l.Python == nil }) {
			return
		}
		with, spec := *s, *s.spec
		with.spec, spec.Options = &spec, options
		var texts []string
		for _, option := range options {
			texts = append(texts, with.text(option))
		}
		words := with.options()
		for i := range launches {
			launches[i].Options, launches[i].OptionTexts = words, texts
		}
		s.err = with.err
	}
	shared := s.spec.Shared().Options
	assign(p.Launches, s.spec.Options)
	assign(p.Reference, shared)
	assign(p.Setup, shared)
	for i, l := range p.Setup {
		if len(p.Launches) > 0 && l.Source == p.Launches[0].Source {
			p.Setup[i].Options, p.Setup[i].OptionTexts = p.Launches[0].Options, p.Launches[0].OptionTexts
		}
	}
}

func (s *scope) grids(e Expr) (grids []device.Dim3) {
	// A spec may have a parameter of that name.
	if !slices.Contains(namesIn([]Expr{e}), blocksPerSM) || slices.Contains(s.spec.ScalarNames(), blocksPerSM) {
		return []device.Dim3{s.dim3(e)}
	}
	for blocks := int64(1); blocks <= maxBlocksPerSM; blocks++ {
		s.remember(blocksPerSM, blocks)
		grids = append(grids, s.dim3(e))
	}
	return grids
}

// dim3 lets 0 through, so that the trial can name it as it names any other limit.
func (s *scope) dim3(e Expr) device.Dim3 {
	if !e.Given() {
		return device.Dim3{}
	}
	d := device.Dim3{1, 1, 1}
	sizes := s.wholes(e, 0, maxLength)
	if len(sizes) == 0 || len(sizes) > len(d) {
		s.fail(e.Pos, "%s takes one to three sizes, not %d", e.Key, len(sizes))
		return d
	}
	for i, size := range sizes {
		d[i] = int(size)
	}
	return d
}

func (s *scope) arg(a Arg, p *Plan) ArgPlan {
	plan := ArgPlan{Pos: a.Pos, Type: a.Type}
	switch {
	case a.TensorMap != "":
		at := slices.IndexFunc(s.spec.TensorMaps, func(m TensorMap) bool { return m.Name == a.TensorMap })
		plan.Text, plan.TensorMap = a.TensorMap, s.tensorMap(s.spec.TensorMaps[at], p)
		plan.TensorMap.ByPointer = a.ByPointer
	case a.Fields != nil:
		plan.Text, plan.Fields, plan.Raw = "a table", []ArgPlan{}, a.Raw
		for _, field := range a.Fields {
			plan.Fields = appendField(plan.Fields, field.Path, s.arg(field.Arg, p))
		}
	default:
		plan.Text, plan.Value = a.Value.String(), s.value(a.Value)
		if place, ok := plan.Value.(expr.Buffer); ok && (place.Offset < 0 || place.Offset > place.Len) {
			s.fail(a.Pos, "args: %s is element %d of %s, which has %d", Quote(plan.Text), place.Offset, place.Name, place.Len)
		}
	}
	return plan
}

// appendField spreads a list over the elements of an array member.
func appendField(fields []ArgPlan, path string, field ArgPlan) []ArgPlan {
	items, isList := field.Value.([]expr.Value)
	if !isList {
		field.Path = path
		return append(fields, field)
	}
	for i, item := range items {
		field.Value = item
		fields = appendField(fields, fmt.Sprintf("%s[%d]", path, i), field)
	}
	return fields
}

// Buffer returns the plan of a buffer that the spec has.
func (p *Plan) Buffer(name string) BufferPlan {
	return p.Buffers[slices.IndexFunc(p.Buffers, func(b BufferPlan) bool { return b.Name == name })]
}

func (s *scope) tensorMap(m TensorMap, p *Plan) *TensorMapPlan {
	plan := &TensorMapPlan{Name: m.Name}
	var isBuffer bool
	if plan.Over, isBuffer = s.value(m.Buffer).(expr.Buffer); !isBuffer {
		s.fail(m.Buffer.Pos, "tensor map %s: buffer must name a buffer", m.Name)
		return plan
	}
	element := p.Buffer(plan.Over.Name).Type
	size := int64(element.Size)
	plan.Type = element.Name
	plan.Dims, plan.Box = s.wholes(m.Dims, 1, 1<<32), s.wholes(m.Box, 1, maxLength)
	plan.Swizzle = int(s.whole(m.Swizzle, 0, 0, 128))
	plan.L2Promotion = int(s.whole(m.L2Promotion, 0, 0, maxLength))
	rank := len(plan.Dims)
	if m.Strides.Given() {
		plan.Strides = s.wholes(m.Strides, 0, 1<<40)
	}
	if rank < 1 || rank > 5 || len(plan.Box) != rank {
		s.fail(m.Dims.Pos, "tensor map %s: dims and box need the same number of sizes, from 1 to 5", m.Name)
		return plan
	}
	if !m.Strides.Given() {
		for i, stride := 0, size; i < rank-1; i++ {
			stride *= plan.Dims[i]
			plan.Strides = append(plan.Strides, stride)
		}
	} else if len(plan.Strides) == rank && plan.Strides[0] == size {
		plan.Strides = plan.Strides[1:]
	} else if len(plan.Strides) != rank-1 {
		s.fail(m.Strides.Pos, "tensor map %s: strides needs %d size(s) in bytes, one for each dimension but the innermost", m.Name, rank-1)
		return plan
	}
	if !slices.Contains([]int{0, 32, 64, 128}, plan.Swizzle) {
		s.fail(m.Swizzle.Pos, "tensor map %s: swizzle must be 0, 32, 64 or 128", m.Name)
	}
	if !slices.Contains([]int{0, 64, 128, 256}, plan.L2Promotion) {
		s.fail(m.L2Promotion.Pos, "tensor map %s: l2_promotion must be 0, 64, 128 or 256", m.Name)
	}
	reach := float64(plan.Dims[0] * size)
	for i, stride := range plan.Strides {
		reach += float64(plan.Dims[i+1]-1) * float64(stride)
	}
	if held := (plan.Over.Len - plan.Over.Offset) * size; reach > float64(held) || plan.Over.Offset < 0 {
		s.fail(m.Dims.Pos, "tensor map %s spans %.0f bytes, but %s has %d", m.Name, reach, expr.Repr(plan.Over), held)
	}
	return plan
}
