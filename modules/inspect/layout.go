package inspect

import (
	"cmp"
	"slices"
)

const (
	mostColumns = 6
	mostHeight  = 720
	fullWidth   = 1240 // that the gaps between columns grow to fill
	leastGap    = 32
	mostGap     = 130
	boxGap      = 12
	margin      = 4
	sweeps      = 12
)

// layout puts boxes in columns by depth, in the manner of Sugiyama.
type layout struct {
	boxes   []*box
	rows    map[id]*row
	columns [][]*box // with lanes
}

// tie pulls a box to where an edge to another would be level.
type tie struct {
	other  *box
	offset int
}

func newLayout(components []*component, edges []edge) *layout {
	l := &layout{boxes: boxesOf(components, edges), rows: map[id]*row{}}
	for _, b := range l.boxes {
		for _, r := range b.Rows {
			l.rows[r.ID] = r
		}
	}
	uses, linked := map[*box][]*box{}, map[*box]bool{}
	for _, e := range edges {
		if from, to := l.rows[e.From].box, l.rows[e.To].box; from != to {
			uses[from], linked[from], linked[to] = append(uses[from], to), true, true
		}
	}
	depthOf := depths(uses)
	deepest, tallest, heights := 0, 0, map[int]int{}
	for _, b := range l.boxes {
		depth := depthOf(b)
		heights[depth] += b.Height + boxGap
		deepest, tallest = max(deepest, depth), max(tallest, heights[depth])
	}
	slices.SortStableFunc(l.boxes, func(a, b *box) int { return depthOf(b) - depthOf(a) })
	if deepest >= mostColumns || tallest > mostHeight {
		l.pack()
		return l
	}
	for _, b := range l.boxes {
		if linked[b] {
			l.add(b, deepest-depthOf(b))
		}
	}
	for _, b := range l.boxes {
		if !linked[b] {
			l.add(b, l.shortestColumn())
		}
	}
	return l
}

func (l *layout) shortestColumn() (shortest int) {
	for i := range l.columns {
		if foot(l.columns[i]) <= foot(l.columns[shortest]) {
			shortest = i
		}
	}
	return shortest
}

// foot returns where the next box of a column would go.
func foot(column []*box) int {
	if len(column) == 0 {
		return 0
	}
	last := column[len(column)-1]
	return last.Y + last.Height + boxGap
}

// pack fills columns of even height in order of depth, for a graph that is too
// deep or too tall to have a column for each.
func (l *layout) pack() {
	total, filled := 0, 0
	for _, b := range l.boxes {
		total += b.Height + boxGap
	}
	for _, b := range l.boxes {
		l.add(b, min((filled+b.Height/2)*mostColumns/total, len(l.columns)))
		filled += b.Height + boxGap
	}
}

// add puts b at the foot of a column.
func (l *layout) add(b *box, column int) *box {
	for len(l.columns) <= column {
		l.columns = append(l.columns, nil)
	}
	b.column, b.Y = column, foot(l.columns[column])
	l.columns[column] = append(l.columns[column], b)
	return b
}

// straighten gives long edges lanes between the boxes, and moves boxes up and
// down until edges are as level as they can be. Edges to one component share.
func (l *layout) straighten(edges []edge) {
	lanes := map[[2]int]*box{}
	for i := range edges {
		e := &edges[i]
		from, to := l.rows[e.From], l.rows[e.To]
		previous, offset := from.box, from.Y+rowHeight/2
		for column := from.box.column + 1; column < to.box.column; column++ {
			key := [2]int{e.To, column}
			if lanes[key] == nil {
				lanes[key] = l.add(&box{}, column)
			}
			bind(previous, lanes[key], offset)
			previous, offset, e.lanes = lanes[key], 0, append(e.lanes, lanes[key])
		}
		if previous.column != to.box.column {
			bind(previous, to.box, offset-to.Y-rowHeight/2)
		}
	}
	for range sweeps {
		for _, column := range l.columns {
			settle(column)
		}
	}
}

// bind says that b is best placed offset below a.
func bind(a, b *box, offset int) {
	a.ties, b.ties = append(a.ties, tie{b, -offset}), append(b.ties, tie{a, offset})
}

// settle moves each box of a column towards its ties. Boxes that would overlap
// move together, to the mean of their wishes; one with no ties comes last.
func settle(column []*box) {
	tied, bottom := 0, 0
	for _, b := range column {
		if len(b.ties) > 0 {
			tied, b.Y = tied+1, 0
		}
		for _, t := range b.ties {
			b.Y += (t.other.Y + t.offset) / len(b.ties)
		}
	}
	slices.SortStableFunc(column, func(a, b *box) int {
		return cmp.Or(min(len(b.ties), 1)-min(len(a.ties), 1), 2*a.Y+a.Height-2*b.Y-b.Height)
	})

	type run struct{ boxes, sumOfTops, height int }
	var runs []run
	for _, b := range column[:tied] {
		r := run{boxes: 1, sumOfTops: b.Y, height: b.Height + boxGap}
		for len(runs) > 0 {
			above := runs[len(runs)-1]
			if above.sumOfTops/above.boxes+above.height <= r.sumOfTops/r.boxes {
				break
			}
			r = run{above.boxes + r.boxes, above.sumOfTops + r.sumOfTops - r.boxes*above.height, above.height + r.height}
			runs = runs[:len(runs)-1]
		}
		runs = append(runs, r)
	}
	stack := func(boxes []*box) {
		for _, b := range boxes {
			b.Y, bottom = bottom, bottom+b.Height+boxGap
		}
	}
	for _, r := range runs {
		bottom = r.sumOfTops / r.boxes
		stack(column[:r.boxes])
		column = column[r.boxes:]
	}
	stack(column)
}

// place sets the widths and final positions, and returns the size of the whole.
func (l *layout) place() (width, height int) {
	all := slices.Concat(l.columns...)
	if len(all) == 0 {
		return 0, 0
	}
	top := slices.MinFunc(all, func(a, b *box) int { return a.Y - b.Y }).Y
	widths, spare := make([]int, len(l.columns)), fullWidth
	for i, column := range l.columns {
		for _, b := range column {
			widths[i] = max(widths[i], b.Width)
		}
		spare -= widths[i]
	}
	x, gap := margin, min(max(spare/len(widths), leastGap), mostGap)
	for i, column := range l.columns {
		for _, b := range column {
			b.X, b.Y, b.Width = x, b.Y-top+margin, widths[i]
			height = max(height, b.Y+b.Height+margin)
		}
		x += widths[i] + gap
	}
	return x - gap + leastGap, height
}
