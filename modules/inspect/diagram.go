package inspect

import (
	"cmp"
	"fmt"
	"slices"
)

// mostEdges is the number beyond which a diagram shows only the edges of the
// component that the reader points at.
const mostEdges = 80

// diagram is the dependency graph, placed. Users are to the left of what they
// use.
type diagram struct {
	Width, Height int
	Dense         bool
	Boxes         []*box
	Edges         []edge
}

type edge struct {
	From, To id
	Notifies bool
	Path     string

	lanes []*box // by which it crosses the columns between its ends
}

// drawn returns the components that belong in a diagram. A listener that is a
// method is left to its receiver.
func (s *snapshot) drawn() []*component {
	return slices.DeleteFunc(slices.Clone(s.Components), func(c *component) bool {
		return c.Kind == "listener" && len(c.DependsOn) > 0
	})
}

func edgesAmong(components []*component) (edges []edge) {
	among := map[id]bool{}
	for _, c := range components {
		among[c.ID] = true
	}
	for _, c := range components {
		for i, to := range slices.Concat(c.DependsOn, c.Notifies) {
			if among[to] && to != c.ID {
				edges = append(edges, edge{From: c.ID, To: to, Notifies: i >= len(c.DependsOn)})
			}
		}
	}
	return edges
}

// Slow reports whether c is a notable part of the latest critical path.
func (s *snapshot) Slow(c *component) bool {
	p, stages := s.Start, []*step{c.Build, c.Start}
	if s.Close != nil {
		p, stages = s.Close, []*step{c.Close}
	}
	return slices.ContainsFunc(stages, func(stage *step) bool { return stage != nil && stage.Critical && p.notable(stage) })
}

// Diagram lays the components out.
func (s *snapshot) Diagram() *diagram {
	drawn := s.drawn()
	d := &diagram{Edges: edgesAmong(drawn)}
	d.Dense = len(d.Edges) > mostEdges
	l := newLayout(drawn, d.Edges)
	if !d.Dense {
		l.straighten(d.Edges)
	}
	d.Boxes = l.boxes
	d.Width, d.Height = l.place()
	for i, e := range d.Edges {
		d.Edges[i].Path = route(l.rows[e.From], l.rows[e.To], e.lanes)
	}
	return d
}

// route returns the SVG path from a user to what it uses.
func route(from, to *row, lanes []*box) string {
	x, y := from.box.X+from.box.Width, from.middle()
	if from.box.column == to.box.column {
		// Its ends stand clear of the edges that leave from the rows' middles.
		toward := cmp.Compare(to.middle(), y)
		y, toY := y+5*toward, to.middle()-6*toward
		bulge := x + min(14+(toY-y)*toward/4, leastGap)
		return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x, y, bulge, y, bulge, toY, x, toY)
	}
	end := to.box.X
	if from.box.column > to.box.column {
		x, end = from.box.X, to.box.X+to.box.Width
	}
	path := fmt.Sprintf("M%d %d", x, y)
	curveTo := func(toX, toY int) {
		path += fmt.Sprintf("C%d %d %d %d %d %d", (x+toX)/2, y, (x+toX)/2, toY, toX, toY)
	}
	for _, lane := range lanes {
		curveTo(lane.X, lane.Y)
		x, y = lane.X+lane.Width, lane.Y
		path += fmt.Sprintf("H%d", x)
	}
	curveTo(end, to.middle())
	return path
}
