package main

import "slices"

// The ground truth is worked out from the codes' loops and the input, with no help from kerf.
// An input reaches a planted race if, in every schedule, two warps touch one word with nothing to order them,
// one of them without an atomic, and the word's value changes. So neither a race within a warp nor writes
// of the value that is there already count.

// visit is a thread's look at an edge that passes the code's conditions.
type visit struct {
	vertex, neighbour int
	member            int // the thread's place in the vertex's team
	warp              int // in the grid
}

func (c *code) visits(in *input) (visits []visit) {
	teams := c.blocks(in) * blockSize / c.team()
	// These two patterns always test vertex < neighbour.
	conditional := c.has("cond") || c.has("vertex") || c.has("worklist")
	for v := range in.vertices() {
		neighbours := slices.Clone(in.neighbours[in.starts[v]:in.starts[v+1]])
		if c.has("reverse") || c.has("last") {
			slices.Reverse(neighbours)
		}
		if c.has("neighbor") {
			neighbours = neighbours[:min(1, len(neighbours))]
		}
		for k, neighbour := range neighbours {
			if conditional && v >= neighbour {
				continue
			}
			member := k % c.team()
			visits = append(visits, visit{v, neighbour, member, (v%teams*c.team() + member) / warpSize})
			if c.has("break") {
				break
			}
		}
	}
	return visits
}

// word records who touches one word of memory.
type word struct {
	warps   []int
	changes bool
}

type memory map[int]word

func (m memory) touch(index, warp int, changes bool) {
	m[index] = word{append(m[index].warps, warp), m[index].changes || changes}
}

func (m memory) races() bool {
	for _, w := range m {
		if w.changes && slices.Min(w.warps) != slices.Max(w.warps) {
			return true
		}
	}
	return false
}

// reachesRace reports whether the input reaches any of the code's planted races.
func (c *code) reachesRace(in *input) bool {
	return c.has("raceBug") && c.reachesCompression(in) ||
		c.has("syncBug") && c.reachesReduction(in) ||
		(c.has("atomicBug") || c.has("guardBug")) && c.reachesUpdate(in)
}

// reachesCompression: a vertex whose parent is above it becomes its own parent, while a child of it reads that word.
func (c *code) reachesCompression(in *input) bool {
	threads := c.blocks(in) * blockSize
	parents := memory{}
	for v, parent := range in.data1[:in.vertices()] {
		parents.touch(v, v%threads/warpSize, parent > v)
		if parent < v {
			parents.touch(parent, v%threads/warpSize, false)
		}
	}
	return parents.races()
}

// reachesReduction: the second warp replaces a zero in shared memory, which the first reads with no barrier between.
func (c *code) reachesReduction(in *input) bool {
	return slices.ContainsFunc(c.visits(in), func(v visit) bool { return v.member >= warpSize && in.data2[v.neighbour] != 0 })
}

// reachesUpdate: a plain update in global memory, or a plain read that guards an atomic one.
func (c *code) reachesUpdate(in *input) bool {
	data := memory{}
	for _, v := range c.visits(in) {
		switch {
		case c.has("push"):
			data.touch(v.neighbour, v.warp, in.data2[v.vertex] < in.data1[v.neighbour])
		case c.has("worklist"):
			data.touch(0, v.warp, true)
		case v.member == 0:
			// Only a team's first thread updates the count or the maximum, and it may guard that with its own value alone.
			data.touch(0, v.warp, c.has("vertex") || in.data2[v.neighbour] > in.data1[0])
		}
	}
	return data.races()
}
