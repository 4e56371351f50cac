package lifecycle

// direction is one way along the edges of a plan.
type direction struct{ waitsFor, releases [][]int }

func (p *plan) forward() direction  { return direction{waitsFor: p.uses, releases: p.usedBy} }
func (p *plan) backward() direction { return direction{waitsFor: p.usedBy, releases: p.uses} }

// frontier hands out each vertex when all that it waits for is done.
type frontier struct {
	direction
	waiting []int
	ready   []int // in order of release; those before taken have been handed out
	taken   int
}

func newFrontier(d direction) *frontier {
	f := &frontier{direction: d, waiting: make([]int, len(d.waitsFor)), ready: make([]int, 0, len(d.waitsFor))}
	for i, others := range d.waitsFor {
		if f.waiting[i] = len(others); len(others) == 0 {
			f.ready = append(f.ready, i)
		}
	}
	return f
}

func (f *frontier) empty() bool { return f.taken == len(f.ready) }

func (f *frontier) take() int {
	f.taken++
	return f.ready[f.taken-1]
}

func (f *frontier) done(i int) {
	for _, next := range f.releases[i] {
		if f.waiting[next]--; f.waiting[next] == 0 {
			f.ready = append(f.ready, next)
		}
	}
}

// walk visits every node, each as soon as the visits that it waits for have
// returned. Forward it starts, and backward it closes.
func (p *plan) walk(d direction, visit func(i int)) {
	f := newFrontier(d)
	finished := make(chan int)
	for busy := 0; busy > 0 || !f.empty(); {
		if f.empty() {
			f.done(<-finished)
			busy--
			continue
		}
		i := f.take()
		switch v := p.vertices[i]; {
		case v.handle == nil:
			f.done(i)
		case len(v.hooks) == 0 && v.drain == nil, busy == 0 && f.empty():
			// It cannot block, or nothing else could proceed meanwhile.
			visit(i)
			f.done(i)
		default:
			busy++
			go func() {
				visit(i)
				finished <- i
			}()
		}
	}
}

// sorted returns the vertices in an order that d allows, leaving out those
// that wait for a cycle.
func (p *plan) sorted(d direction) []int {
	f := newFrontier(d)
	for !f.empty() {
		f.done(f.take())
	}
	return f.ready
}

// longestLines returns, for each vertex, the weight of the heaviest line of
// nodes that it waits for in direction d.
func (p *plan) longestLines(d direction, weight func(*vertex) int) []int {
	lines := make([]int, len(p.vertices))
	for _, i := range p.sorted(d) {
		through := lines[i]
		if v := p.vertices[i]; v.handle != nil {
			through += weight(v)
		}
		for _, next := range d.releases[i] {
			lines[next] = max(lines[next], through)
		}
	}
	return lines
}
