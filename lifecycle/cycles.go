package lifecycle

import "slices"

// linkWhereAcyclic adds each edge, in order, that closes no cycle. Conflicts
// are rare, so it tries them all at once and halves the list on failure.
func (p *plan) linkWhereAcyclic(edges []edge) {
	if len(edges) <= 1 {
		for _, e := range edges {
			p.linkAround(e)
		}
		return
	}
	for _, e := range edges {
		p.link(e)
	}
	if len(p.sorted(p.forward())) == len(p.vertices) {
		return
	}
	for _, e := range slices.Backward(edges) {
		p.uses[e.from] = p.uses[e.from][:len(p.uses[e.from])-1]
		p.usedBy[e.to] = p.usedBy[e.to][:len(p.usedBy[e.to])-1]
	}
	p.linkWhereAcyclic(edges[:len(edges)/2])
	p.linkWhereAcyclic(edges[len(edges)/2:])
}

// linkAround adds as much of e as closes no cycle: if it leads to a join that
// waits for e.from, the join's other members are linked one by one.
func (p *plan) linkAround(e edge) {
	waits := make([]bool, len(p.vertices))
	search(e.from, func(i int) []int {
		waits[i] = true
		return p.usedBy[i]
	})
	search(e.to, func(i int) []int {
		if !waits[i] {
			p.link(edge{from: e.from, to: i})
		} else if p.vertices[i].handle == nil {
			return p.uses[i]
		}
		return nil
	})
}

// search visits start, and once each vertex that a visit returns.
func search(start int, visit func(int) []int) {
	seen := map[int]bool{start: true}
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range visit(queue[0]) {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
}
