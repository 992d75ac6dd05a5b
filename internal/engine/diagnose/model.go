package diagnose

import (
	"cmp"
	"math"
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// unit is a part of the card that a launch can keep busy.
type unit int

const (
	dramUnit unit = iota
	l2Unit
	l1Unit // shared memory too
	atomicUnit
	issueUnit
	mathUnit
	blockUnit
	units
)

var boundBy = [blockUnit]result.Bound{
	result.MemoryBound, result.MemoryBound, result.MemoryBound, result.MemoryBound, result.ArithmeticBound, result.ArithmeticBound,
}

// demand is how many microseconds each unit needs, at its best rate.
type demand [units]float64

func (d demand) most() float64 { return slices.Max(d[:]) }

// blend is a little more than the most, since units never overlap perfectly.
func (d demand) blend() (sum float64) {
	for _, t := range d {
		sum += math.Pow(t, 4)
	}
	return math.Pow(sum, 0.25)
}

const (
	sectorBytes = 32
	lineBytes   = 128
	// l1Bytes is about what stays in any card's L1 cache, and localBytes what does of all resident threads' local memory.
	l1Bytes    = 32 << 10
	localBytes = 128 << 10
	// retryCycles is what a turn of a compare-and-swap on shared memory takes.
	retryCycles = 8
	// busy is the share of the time from which a unit counts as the bound.
	busy = 0.45
	// saturated is the share from which it cannot give much more.
	saturated = 0.8
	// Under briefMicroseconds, starting and ending are much of a launch, and they take at least leastMicroseconds.
	briefMicroseconds = 5
	leastMicroseconds = 1.5
)

// model weighs what a launch does against what the card can.
type model struct {
	*launch
	rates
	card      device.Info
	warm      bool
	footprint float64 // of its buffers
	located   map[*ptx.Instruction]result.Place
	now       demand
}

func newModel(l *launch, r rates, s *diagnosis) *model {
	m := &model{launch: l, rates: r, card: s.Device, warm: s.job.Timing.Warm}
	for _, b := range s.job.Buffers {
		if slices.Contains(l.call.Buffers(), b.Name) {
			m.footprint += float64(b.Bytes())
		}
	}
	if l.profile != nil {
		m.located, m.now = l.module.locate(l.kernel.Function), m.demand(l.profile)
	}
	return m
}

// bytes is what a profile reads and writes, if no sector travels twice. Accesses whose ranges overlap share their sectors.
func (m *model) bytes(p *probe.Profile) (total float64) {
	for _, other := range []probe.Verb{probe.Load, probe.Store} {
		accesses := slices.DeleteFunc(slices.Clone(p.Accesses), func(a probe.Access) bool { return a.Space != probe.Global || a.Verb == other })
		slices.SortFunc(accesses, func(a, b probe.Access) int { return cmp.Compare(a.Low, b.Low) })
		for len(accesses) > 0 {
			low, high, moved := accesses[0].Low, accesses[0].High, 0.0
			for ; len(accesses) > 0 && accesses[0].Low <= high; accesses = accesses[1:] {
				high, moved = max(high, accesses[0].High), moved+sectorBytes*accesses[0].Units
			}
			total += min(float64(high-low), moved)
		}
	}
	if len(p.Uncounted) > 0 {
		return max(total, m.footprint)
	}
	return total
}

func (m *model) staysInL2(bytes float64) bool { return m.warm && bytes <= float64(m.card.L2Bytes)/2 }

func (m *model) demand(p *probe.Profile) (d demand) {
	bytes := m.bytes(p)
	l1Cycles := 0.0
	for _, a := range p.Accesses {
		cycles, inL2 := m.traffic(a)
		l1Cycles, d[l2Unit] = l1Cycles+cycles, d[l2Unit]+inL2
		d[atomicUnit] = max(d[atomicUnit], busiest(a)/m.atomics)
	}
	if !m.staysInL2(bytes) {
		d[dramUnit] = bytes / m.dram
	}
	sms := float64(min(m.blocks(), m.card.SMs))
	d[l2Unit] += bytes / m.l2
	d[l1Unit] = l1Cycles / sms / m.cycles
	d[issueUnit] = p.Slots / schedulers / sms / m.cycles
	tensor := 0.0 // all of its kinds share one unit
	for math := range probe.Maths {
		if m.flops[math] == 0 {
			continue
		}
		t := p.Pipe[math] / m.flops[math] * float64(m.card.SMs) / sms
		if math >= probe.TensorF64 {
			tensor += t
		}
		d[mathUnit] = max(d[mathUnit], t, tensor)
	}
	d[blockUnit] = float64(m.blocks()) / m.starts
	return d
}

// traffic gives an access's cycles in L1, and its microseconds in L2 beyond the first touch of each sector.
func (m *model) traffic(a probe.Access) (cycles, inL2 float64) {
	if a.Space == probe.Shared {
		switch collisions := a.Turns - a.Requests; {
		case a.Verb != probe.Atomic || a.Combined:
			return a.Units, 0
		case a.Retries:
			return a.Units + retryCycles*collisions, 0
		default:
			return a.Units + collisions, 0
		}
	}
	// L1 looks up a line at a time. Lanes that are close share lines, and the accesses beside this one mostly use the rest of them.
	const sectorsPerLine = lineBytes / sectorBytes
	near := a.Step > 0 && a.Step < lineBytes
	cycles = max(a.Requests, a.Units/sectorsPerLine)
	if !near {
		cycles += a.Excess * (sectorsPerLine - 1) / sectorsPerLine
	}
	switch {
	case a.Space == probe.Local && m.LocalBytes*m.threads()*m.BlocksPerSM > localBytes:
		return cycles, sectorBytes * a.Units / m.l2
	case a.Space == probe.Local:
		return cycles, 0
	case a.Verb != probe.Load && near:
		return cycles, a.Excess / m.scatters * float64(max(a.Step, sectorBytes)) / lineBytes
	case a.Verb != probe.Load:
		return cycles, a.Excess / m.scatters
	case near || a.High-a.Low <= l1Bytes:
		return cycles, 0
	}
	return cycles, sectorBytes * a.Excess / m.l2
}

// busiest is the steps that the card takes on an atomic's busiest line.
func busiest(a probe.Access) float64 {
	if a.Combined {
		return a.Busiest * a.Requests / a.Turns
	}
	return a.Busiest
}

// place fills in the launch's counts, and its place on the roofline.
func (m *model) place() {
	p := m.profile
	if p == nil {
		return
	}
	m.Counts, m.Lines = selection{p.Steps, p.Accesses}.counts(), m.lines()
	if p.Sample < m.blocks() {
		m.SampledBlocks = p.Sample
	}
	bytes := m.bytes(p)
	m.Bytes = int64(bytes)
	if bytes > 0 {
		m.FlopsPerByte = round(p.AllFlops() / bytes)
	}
	if m.Time == nil {
		return
	}
	t := m.time()
	m.GBps, m.GFlops = round(bytes/t/1e3), round(p.AllFlops()/t/1e3)
	m.Ceiling, m.CeilingShare = "DRAM", bytes/t/m.dram
	if m.staysInL2(bytes) {
		m.Ceiling, m.CeilingShare = "L2", bytes/t/m.l2
	}
	for math := range probe.Maths {
		if share := p.Flops[math] / t / m.flops[math]; m.flops[math] > 0 && share > m.CeilingShare {
			m.Ceiling, m.CeilingShare = math.String(), share
		}
	}
	m.CeilingShare = round(min(m.CeilingShare, 1))
	switch most := slices.Max(m.now[:blockUnit]); {
	case m.now[blockUnit] > max(most, saturated*t) || most < busy*t && t < briefMicroseconds:
		m.Bound = result.LaunchBound
	case most >= busy*t:
		m.Bound = boundBy[slices.Index(m.now[:], most)]
	default:
		m.Bound = result.LatencyBound
	}
}

// time is never 0, though the clock may have read that.
func (m *model) time() float64 { return max(m.Time.Median, 0.01) }

// estimate gives the speed-up from a lighter demand. The time shrinks as the busiest units' part
// does, though by no more than a few times what they are spared, and never below what one still needs.
func (m *model) estimate(then demand) float64 {
	const leverage = 3
	t, now := m.time(), m.now
	for u := range units {
		if now[u] > t { // the caches did better than the model says
			now[u], then[u] = t, then[u]*t/now[u]
		}
	}
	spared := now.blend() - then.blend()
	saved := min(t/now.blend(), leverage) * spared
	return max(t/max(t-saved, then.most()+leastMicroseconds), 1)
}

// waiting is the time that the resident warps need, if nothing holds them up but their own instructions and loads.
// Starting a warp takes about as long as a load.
func (m *model) waiting() float64 {
	const instructionCycles, memoryCycles = 3, 600
	resident := min(m.profile.Warps, float64(m.BlocksPerSM*m.warps()*m.card.SMs))
	return (instructionCycles*m.profile.Slots + memoryCycles*(m.profile.Stalls+m.profile.Warps)) / resident / m.cycles
}
