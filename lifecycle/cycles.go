package lifecycle

import "slices"

// linkWhereAcyclic adds each edge, in order, that closes no cycle. Conflicts
// are rare, so it tries them all at once and halves the list on failure.
func (p *plan) linkWhereAcyclic(edges []edge) {
	if len(edges) == 0 {
		return
	}
	half := split(edges)
	if half == 0 {
		p.linkAround(edges)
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
	p.linkWhereAcyclic(edges[:half])
	p.linkWhereAcyclic(edges[half:])
}

// split returns a place near the middle where the edges pass from one user to
// another, or 0 if they all have the same.
func split(edges []edge) int {
	for offset := 0; offset <= len(edges)/2; offset++ {
		for _, i := range [...]int{len(edges)/2 - offset, len(edges)/2 + offset} {
			if i > 0 && i < len(edges) && edges[i].from != edges[i-1].from {
				return i
			}
		}
	}
	return 0
}

// linkAround adds as much of one user's edges as closes no cycle: if one leads
// to a join that waits for the user, the join's other members are linked one by
// one. None of them changes what waits for the user, so one search serves all.
func (p *plan) linkAround(edges []edge) {
	waits := make([]bool, len(p.vertices))
	search(edges[0].from, func(i int) []int {
		waits[i] = true
		return p.usedBy[i]
	})
	for _, e := range edges {
		search(e.to, func(i int) []int {
			if !waits[i] {
				p.link(edge{from: e.from, to: i})
			} else if p.vertices[i].handle == nil {
				return p.uses[i]
			}
			return nil
		})
	}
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
