package lifecycle

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// plan is a snapshot of a graph in which all order has become edges. Its first
// vertices are the nodes; the rest are joins, which let many nodes wait for
// many others without an edge for each pair.
type plan struct {
	vertices []*vertex
	uses     [][]int // for each vertex, those that start before it
	usedBy   [][]int
}

type vertex struct {
	handle *Handle // nil for a join
	drain  func(context.Context) error
	hooks  []*hook
	level  level
	phased bool // it waits for lower phases, and higher ones wait for it
}

// level is the highest phase among a node and its dependencies.
type level struct {
	first bool
	known bool // false if none of them has a phase
	phase Phase
}

// above reports whether l has to start after other.
func (l level) above(other level) bool {
	if l.first != other.first {
		return other.first
	}
	return l.known && other.known && l.phase > other.phase
}

// edge says that from starts after to.
type edge struct{ from, to int }

func newPlan(nodes []*Handle, preferred, assumed []edge) *plan {
	p := &plan{
		vertices: make([]*vertex, len(nodes)),
		uses:     make([][]int, len(nodes)),
		usedBy:   make([][]int, len(nodes)),
	}
	for i, h := range nodes {
		p.vertices[i] = newVertex(h)
		for _, dependency := range h.node.DependsOn {
			p.link(edge{from: i, to: dependency.index})
		}
	}
	p.spreadFirst()
	p.linkWhereAcyclic(slices.DeleteFunc(slices.Clone(preferred), func(e edge) bool {
		return e.from == e.to || p.vertices[e.from].level.first && !p.vertices[e.to].level.first
	}))
	p.raisePhases()
	p.separateLevels()
	p.linkWhereAcyclic(p.expandAssumed(assumed))
	return p
}

func newVertex(h *Handle) *vertex {
	v := &vertex{handle: h, drain: h.node.Drain, hooks: h.hooks}
	v.phased = h.node.Phase != nil || slices.ContainsFunc(h.hooks, (*hook).starts)
	v.level = level{first: h.node.First, known: v.phased}
	if h.node.Phase != nil {
		v.level.phase = *h.node.Phase
	}
	return v
}

func (p *plan) link(e edge) {
	p.uses[e.from] = append(p.uses[e.from], e.to)
	p.usedBy[e.to] = append(p.usedBy[e.to], e.from)
}

// join adds a vertex that waits for all of members.
func (p *plan) join(members []int) int {
	j := len(p.vertices)
	p.vertices = append(p.vertices, &vertex{})
	p.uses, p.usedBy = append(p.uses, nil), append(p.usedBy, nil)
	for _, m := range members {
		p.link(edge{from: j, to: m})
	}
	return j
}

// spreadFirst relies on dependencies having lower indexes than their users.
func (p *plan) spreadFirst() {
	for i, v := range slices.Backward(p.vertices) {
		if v.level.first {
			for _, d := range p.uses[i] {
				p.vertices[d].level.first = true
			}
		}
	}
}

func (p *plan) raisePhases() {
	for _, i := range p.sorted(p.forward()) {
		l := &p.vertices[i].level
		for _, d := range p.uses[i] {
			if dl := p.vertices[d].level; dl.known && dl.first == l.first && (!l.known || dl.above(*l)) {
				*l = dl
			}
		}
	}
}

// separateLevels puts the First nodes ahead of the rest, and within both sets
// each phase ahead of the next.
func (p *plan) separateLevels() {
	var first, rest []int
	for i, v := range p.vertices {
		if v.level.first {
			first = append(first, i)
		} else {
			rest = append(rest, i)
		}
	}
	p.putAhead(first, rest)

	for _, set := range [][]int{first, rest} {
		byPhase := map[Phase][]int{}
		for _, i := range set {
			if v := p.vertices[i]; v.phased {
				byPhase[v.level.phase] = append(byPhase[v.level.phase], i)
			}
		}
		var lower []int
		for _, phase := range slices.Sorted(maps.Keys(byPhase)) {
			p.putAhead(lower, byPhase[phase])
			lower = byPhase[phase]
		}
	}
}

func (p *plan) putAhead(earlier, later []int) {
	if len(earlier) == 0 || len(later) == 0 {
		return
	}
	j := p.join(earlier)
	for _, i := range later {
		p.link(edge{from: i, to: j})
	}
}

// expandAssumed turns each "after everything up to this node" into an edge to
// one join for each level, so that a level which the user cannot follow costs
// it none of the others.
func (p *plan) expandAssumed(assumed []edge) []edge {
	var (
		edges   []edge
		levels  []level // the keys of members, in a repeatable order
		members = map[level][]int{}
		next    int
	)
	for _, a := range slices.SortedStableFunc(slices.Values(assumed), func(a, b edge) int { return cmp.Compare(a.to, b.to) }) {
		for ; next <= a.to; next++ {
			l := p.vertices[next].level
			if members[l] == nil {
				levels = append(levels, l)
			}
			members[l] = append(members[l], next)
		}
		user := p.vertices[a.from]
		for _, l := range levels {
			if l.above(user.level) && (user.phased || user.level.first && !l.first) {
				continue
			}
			if len(members[l]) > 1 {
				members[l] = []int{p.join(members[l])}
			}
			edges = append(edges, edge{from: a.from, to: members[l][0]})
		}
	}
	return edges
}
