package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

const (
	// wasteful is how many times the ideal an access must take to be suspected. One that is only misaligned stays below.
	wasteful = 1.5
	// leastShare of its memory's traffic must be the waste of one line.
	leastShare = 0.08
)

// group is some of the accesses at one line.
type group struct {
	place    result.Place
	accesses []probe.Access
	includes func(probe.Access) bool
}

func (g group) sum(of func(probe.Access) float64) (total float64) {
	for _, a := range g.accesses {
		total += of(a)
	}
	return total
}

func requests(a probe.Access) float64 { return a.Requests }
func allUnits(a probe.Access) float64 { return a.Units }
func excess(a probe.Access) float64   { return a.Excess }

// remove returns what changes each of the group's accesses in a profile.
func (g group) remove(change func(*probe.Profile, *probe.Access)) func(*probe.Profile) {
	return func(p *probe.Profile) {
		for i := range p.Accesses {
			if g.includes(p.Accesses[i]) {
				change(p, &p.Accesses[i])
			}
		}
	}
}

// whole has such accesses of every line.
func (m *model) whole(such func(probe.Access) bool) group {
	return group{m.declaration, slices.DeleteFunc(slices.Clone(m.profile.Accesses), func(a probe.Access) bool { return !such(a) }), such}
}

// groups has such accesses, line by line.
func (m *model) groups(such func(probe.Access) bool) (groups []group) {
	byPlace := map[result.Place][]probe.Access{}
	for _, a := range m.whole(such).accesses {
		byPlace[m.located[a.In]] = append(byPlace[m.located[a.In]], a)
	}
	for _, place := range slices.SortedFunc(maps.Keys(byPlace), comparePlaces) {
		groups = append(groups, group{place, byPlace[place], func(a probe.Access) bool { return such(a) && m.located[a.In] == place }})
	}
	return groups
}

// wastefulLines finds the lines whose loads and stores in a space take far more units than they need.
// Where no one line has much of the waste, the worst line stands for all.
func (m *model) wastefulLines(space probe.Space) (groups []group) {
	plain := func(a probe.Access) bool { return a.Space == space && a.Verb != probe.Atomic }
	wastes := func(a probe.Access) bool { return plain(a) && a.Units >= wasteful*(a.Units-a.Excess) }
	least, lines := leastShare*m.whole(plain).sum(allUnits), m.groups(wastes)
	for _, g := range lines {
		if g.sum(excess) >= least {
			groups = append(groups, g)
		}
	}
	if all := m.whole(wastes); groups == nil && lines != nil && all.sum(excess) >= least {
		all.place = heaviest(lines, excess).place
		return []group{all}
	}
	return groups
}

func heaviest(groups []group, by func(probe.Access) float64) group {
	return slices.MaxFunc(groups, func(a, b group) int { return int(a.sum(by) - b.sum(by)) })
}

// waste words a group's evidence, as "loads take 32 sectors per request where 4 would do". It also returns the lanes' step.
func (g group) waste(noun string) (text string, step int64) {
	var verbs []string
	worst := g.accesses[0]
	for _, a := range g.accesses {
		verbs = append(verbs, string(a.Verb)+"s")
		if a.Excess > worst.Excess {
			worst = a
		}
	}
	slices.Sort(verbs)
	count := g.sum(requests)
	return fmt.Sprintf("%s take %s %s per request where %s would do", strings.Join(slices.Compact(verbs), " and "),
		brief(g.sum(allUnits)/count), noun, brief((g.sum(allUnits)-g.sum(excess))/count)), worst.Step
}

// brief has a decimal only where that matters.
func brief(x float64) string {
	if x >= 100 {
		return human.Count(int64(x + 0.5))
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", x), ".0")
}

func makeIdeal(_ *probe.Profile, a *probe.Access) { a.Units, a.Excess = a.Units-a.Excess, 0 }

func (m *model) uncoalesced() (inefficiencies []inefficiency) {
	for _, g := range m.wastefulLines(probe.Global) {
		evidence, step := g.waste("sectors")
		fix := "give neighbouring lanes neighbouring elements: let threadIdx.x run along the contiguous dimension, or go through a tile in shared memory"
		switch {
		case step == 0:
			evidence += ": the lanes' addresses are scattered"
			fix = "sort or group the work so that a warp's lanes reach neighbouring elements, or have each lane move 32 bytes that belong together"
		case step < lineBytes:
			fix = "keep each field in an array of its own, or move a lane's elements as one vector such as float4"
			fallthrough
		default:
			evidence += ": neighbouring lanes are " + human.Count(step) + " bytes apart"
		}
		inefficiencies = append(inefficiencies, inefficiency{result.Uncoalesced, g.place, evidence, fix, g.remove(makeIdeal)})
	}
	return inefficiencies
}

func (m *model) bankConflicts() (inefficiencies []inefficiency) {
	for _, g := range m.wastefulLines(probe.Shared) {
		evidence, step := g.waste("wavefronts")
		if step == 0 {
			evidence += ": lanes reach different words of one bank"
		} else {
			evidence += ": neighbouring lanes are " + human.Count(step) + " bytes apart, and the banks repeat every 128"
		}
		const fix = "pad each row of the shared array by one element, swizzle the index with an xor, or give neighbouring lanes neighbouring elements"
		inefficiencies = append(inefficiencies, inefficiency{result.BankConflict, g.place, evidence, fix, g.remove(makeIdeal)})
	}
	return inefficiencies
}

func (m *model) localMemory() (inefficiencies []inefficiency) {
	// rare is the share of all instructions below which local accesses are those of a printf or a slow path.
	const rare = 0.005
	remove := func(p *probe.Profile, a *probe.Access) {
		p.Slots, *a = p.Slots-a.Requests, probe.Access{Space: probe.Local}
	}
	each := func(g group) string { return brief(g.sum(requests) / m.profile.Warps) }
	isOwn := func(a probe.Access) bool { return a.Space == probe.Local && !a.Spill }
	if all := m.whole(isOwn); all.sum(requests) >= rare*m.profile.Slots && len(all.accesses) > 0 {
		cause, fix := "a variable's address is taken", "inline the function that gets the address, or pass the value"
		lines := m.groups(func(a probe.Access) bool { return isOwn(a) && a.Indexed })
		if lines == nil {
			lines = m.groups(isOwn)
		} else {
			cause, fix = "an array is indexed at run time", "make every index a constant by unrolling, pick the element with conditions, or move the array to shared memory"
		}
		evidence := fmt.Sprintf("%s, so it lives in local memory and not in registers: each thread has %s bytes there, and reaches them %s times",
			cause, human.Count(m.LocalBytes), each(all))
		inefficiencies = append(inefficiencies, inefficiency{result.LocalMemory, heaviest(lines, allUnits).place, evidence, fix, all.remove(remove)})
	}
	if m.usage.SpillStores+m.usage.SpillLoads > 0 {
		isSpill := func(a probe.Access) bool { return a.Spill }
		all := m.whole(isSpill)
		evidence := fmt.Sprintf("%d registers are too few: ptxas reports %s bytes of spill stores and %s of spill loads",
			m.Registers, human.Count(m.usage.SpillStores), human.Count(m.usage.SpillLoads))
		if lines := m.groups(isSpill); lines != nil {
			all.place = heaviest(lines, allUnits).place
			evidence += ", and each thread runs " + each(all) + " of those instructions"
		}
		const fix = "allow more registers (__launch_bounds__, -maxrregcount, smaller blocks), or keep fewer values alive at once"
		inefficiencies = append(inefficiencies, inefficiency{result.LocalMemory, all.place, evidence, fix, all.remove(remove)})
	}
	return inefficiencies
}

func (m *model) contention() (inefficiencies []inefficiency) {
	const crowd, leastQueue = 4, 64
	turns := func(a probe.Access) float64 { return a.Turns }
	for _, g := range m.groups(func(a probe.Access) bool { return a.Verb == probe.Atomic && a.Space == probe.Shared }) {
		if lanes := g.sum(turns) / g.sum(requests); lanes >= crowd {
			evidence := brief(lanes) + " lanes of a warp update one address in shared memory, each in its turn"
			inefficiencies = append(inefficiencies, inefficiency{result.AtomicContention, g.place, evidence, "add up within the warp by shuffles first, and let one lane do the atomic",
				g.remove(func(_ *probe.Profile, a *probe.Access) { a.Turns = a.Requests })})
		}
	}
	for _, g := range m.groups(func(a probe.Access) bool { return a.Verb == probe.Atomic && a.Space == probe.Global }) {
		queue := g.sum(func(a probe.Access) float64 { return a.Busiest })
		// One update from each warp is the usual cure, and an inefficiency only where the time says so.
		slows := m.Time != nil && g.sum(busiest)/m.atomics >= busy*m.time() && queue > 2*float64(m.blocks())
		if queue < leastQueue || queue < wasteful*m.profile.Warps && !slows {
			continue
		}
		evidence := human.Count(int64(queue+0.5)) + " updates queue up at the busiest 128 bytes"
		if lanes := g.sum(turns) / g.sum(requests); lanes >= crowd {
			evidence += ", and " + brief(lanes) + " lanes of a warp share one address"
		}
		const fix = "add up in registers, within the warp and then in shared memory, and let each block do one atomic"
		inefficiencies = append(inefficiencies, inefficiency{result.AtomicContention, g.place, evidence, fix, g.remove(func(_ *probe.Profile, a *probe.Access) { a.Busiest = 0 })})
	}
	return inefficiencies
}
