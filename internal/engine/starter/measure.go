package starter

import (
	"cmp"
	"math"
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/starter/formula"
)

// sample is what the kernel did with one set of values.
type sample struct {
	values
	doubled *formula.Var // what differs from the first sample, or nil
	*device.Observation
}

const (
	// measureAccesses allows for a size that counts three times over.
	measureAccesses = 10 * searchAccesses
	mostDoubled     = 20
)

// measure finds each buffer's size as a formula, the range of its indexes, and its role.
func (d *draft) measure(e *emulator, first *device.Observation) {
	samples := d.doubleEach(e, first, probe)
	d.fitSizes(samples)
	if again := d.findOffsets(e, first); again != nil {
		first, samples = again, d.doubleEach(e, again, probe)
		d.fitSizes(samples)
	}
	if d.findIndexRanges(e, first) {
		if again := d.observeIfSound(e, probe); again != nil {
			samples = d.doubleEach(e, again, probe)
			d.fitSizes(samples)
		}
	}
	// The real data may lead elsewhere than a probe's did.
	last := samples[0].Observation
	for range 4 {
		o := d.observeIfSound(e, trialRun)
		if o == nil && d.forgetRanges() {
			continue
		} else if o == nil {
			break
		}
		last = o
		if len(o.Buffers) > len(samples[0].Buffers) {
			samples = d.doubleEach(e, o, trialRun)
		} else if !d.holds(o) {
			samples = append(samples, sample{values: d.saveValues(), Observation: o})
		} else {
			break
		}
		d.fitSizes(samples)
	}
	for _, b := range d.buffers {
		b.usage = last.Buffers[b.name]
	}
	d.measured, d.onCard = true, d.sizesForCard(samples)
}

// observeIfSound returns nil if the launch fails or goes astray.
func (d *draft) observeIfSound(e *emulator, p purpose) *device.Observation {
	o, _ := e.observe(d.text(p), measureAccesses)
	if d.grade(o) == fails {
		return nil
	}
	return o
}

// doubleEach shows how the buffers grow with each variable. One that the kernel does not allow to double is halved.
func (d *draft) doubleEach(e *emulator, first *device.Observation, p purpose) []sample {
	samples := []sample{{values: d.saveValues(), Observation: first}}
	for _, v := range d.variables(size, count, parameter) {
		for _, factor := range []float64{2, 0.5} {
			value := v.Value * factor
			if d.settings[v].isCompiled || value != math.Trunc(value) || len(samples) > mostDoubled || e.err != nil {
				break
			}
			v.Value = value
			o, changed := d.observeIfSound(e, p), d.saveValues()
			samples[0].restore()
			if o != nil && len(o.Buffers) >= len(first.Buffers) {
				samples = append(samples, sample{changed, v, o})
				break
			}
		}
	}
	return slices.Concat(samples, d.sampleUneven(e, p), d.sampleTogether(e, p))
}

// sampleTogether doubles the grid's guessed sizes at once, as a card's spec will. A formula may hold for each alone, and not for that.
func (d *draft) sampleTogether(e *emulator, p purpose) []sample {
	defer d.saveValues().restore()
	guessed := slices.DeleteFunc(d.variables(size), func(v *formula.Var) bool { return v.Given != nil || !slices.Contains(formula.Leaves(d.grid...), v) })
	if len(guessed) < 2 {
		return nil
	}
	for _, v := range guessed {
		v.Value *= 2
	}
	return d.sampleNow(e, p)
}

// sampleNow has one sample of the present values, or none if the launch is not sound.
func (d *draft) sampleNow(e *emulator, p purpose) []sample {
	o := d.observeIfSound(e, p)
	if o == nil {
		return nil
	}
	return []sample{{values: d.saveValues(), Observation: o}}
}

// sampleUneven gives the sizes the remainders that the file's own have, which shows whether a buffer is padded.
func (d *draft) sampleUneven(e *emulator, p purpose) []sample {
	defer d.saveValues().restore()
	isUneven := false
	for _, v := range d.variables(size) {
		if remainder := math.Mod(ceiling(v), v.Value); remainder > 0 {
			v.Value, isUneven = v.Value+remainder, true
		}
	}
	if !isUneven {
		return nil
	}
	return d.sampleNow(e, p)
}

func (d *draft) fitSizes(samples []sample) {
	defer samples[0].restore()
	bases := d.sizeBases()
	largest := formula.Int(1)
	for _, b := range d.buffers {
		if b.dimensions == nil && b.symbol == "" {
			b.size = fit(samples, bases, func(s sample) float64 { return elementsUsed(s.Buffers[b.name], b) })
		}
		samples[0].restore()
		if b.size != nil && b.size.Value() > largest.Value() {
			largest = b.size
		}
	}
	for _, b := range d.buffers {
		b.size = cmp.Or(b.size, largest)
	}
	if d.measuresShared {
		threads := formula.Product(d.block...)
		d.shared = fit(samples, append(bases, base{Expr: threads, isLikely: true}), func(s sample) float64 { return float64(s.SharedBytes) })
	}
}

func elementsUsed(u *device.Usage, b *buffer) float64 {
	if u == nil {
		return 0
	}
	return math.Ceil(float64(u.End) / float64(b.element.Size))
}

// sizeBases lists the factors that a size may have, besides the variables that were doubled.
func (d *draft) sizeBases() []base {
	bases := []base{{Expr: formula.Int(1)}}
	var derived []*formula.Expr
	for _, e := range d.argumentFormulas() {
		if e.Var == nil || e.Var.Definition == nil || e.Floating() {
			continue
		}
		for _, earlier := range derived {
			bases = append(bases, base{Expr: formula.Apply("*", earlier, e)})
		}
		bases, derived = append(bases, base{Expr: e}), append(derived, e)
	}
	for _, v := range d.variables(parameter) {
		if d.settings[v].isCompiled && v.Value > 4 {
			bases = append(bases, base{Expr: formula.Of(v)})
		}
	}
	blocks, threads := formula.Product(d.grid...), formula.Product(d.block...)
	for _, e := range []*formula.Expr{blocks, threads, formula.Apply("*", blocks, threads)} {
		bases = append(bases, base{Expr: e, isOfLaunch: true})
	}
	return bases
}

// fitsClosely reports whether each buffer's formula follows what the kernel used, and so can be trusted at other sizes.
func (d *draft) fitsClosely(samples []sample) bool {
	defer d.saveValues().restore()
	for _, s := range samples {
		for _, b := range d.buffers {
			if used := elementsUsed(s.Buffers[b.name], b); used > 0 && valueAt(s, b.size) > closeEnough*used && b.dimensions == nil {
				return false
			}
		}
	}
	return true
}

// holds reports whether the buffers are large enough for a launch.
func (d *draft) holds(o *device.Observation) bool {
	if d.measuresShared && o.SharedBytes > 0 && (d.shared == nil || float64(o.SharedBytes) > d.shared.Value()) {
		return false
	}
	return !slices.ContainsFunc(d.buffers, func(b *buffer) bool { return elementsUsed(o.Buffers[b.name], b) > b.size.Value() })
}
