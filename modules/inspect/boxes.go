package inspect

import (
	"maps"
	"slices"
)

const (
	mostRows  = 24 // in a box
	mostChars = 34 // in a label

	headHeight = 26
	rowHeight  = 24
	footHeight = 5
	charWidth  = 7.25 // of the page's monospaced labels
	labelInset = 36
)

// box is a module, or a part of one. With no rows it is a lane, which keeps
// room in a column for an edge to pass.
type box struct {
	Module, Label       string
	Rows                []*row
	X, Y, Width, Height int

	column int
	ties   []tie
}

// row is a component in a box.
type row struct {
	*component
	Label string
	Y     int // within the box

	box *box
}

func (r *row) middle() int { return r.box.Y + r.Y + rowHeight/2 }

// boxesOf gives each module a box. The root is no unit, and a large module would
// hide its structure, so those are split by depth.
func boxesOf(components []*component, edges []edge) (boxes []*box) {
	uses := map[id][]id{}
	for _, e := range edges {
		uses[e.From] = append(uses[e.From], e.To)
	}
	depthOf := depths(uses)
	for _, m := range modulesOf(components) {
		slices.SortStableFunc(m.Components, func(a, b *component) int { return depthOf(b.ID) - depthOf(a.ID) })
		if m.Path != "" && len(m.Components) <= mostRows {
			boxes = append(boxes, newBox(m.Path, m.Components))
			continue
		}
		byDepth := map[int][]*component{}
		for _, c := range m.Components {
			byDepth[depthOf(c.ID)] = append(byDepth[depthOf(c.ID)], c)
		}
		for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
			for part := range slices.Chunk(byDepth[depth], mostRows) {
				boxes = append(boxes, newBox(m.Path, part))
			}
		}
	}
	return boxes
}

// depths returns a function that gives the length of the longest line below a
// vertex. Modules may use each other, so an edge that closes a cycle is ignored.
func depths[V comparable](uses map[V][]V) (depthOf func(V) int) {
	known := map[V]int{}
	return func(v V) int {
		if depth, ok := known[v]; ok {
			return depth
		}
		known[v] = -1
		depth := 0
		for _, used := range uses[v] {
			depth = max(depth, depthOf(used)+1)
		}
		known[v] = depth
		return depth
	}
}

func newBox(module string, components []*component) *box {
	b := &box{Module: module, Height: footHeight}
	if module != "" {
		b.Label, b.Height = b.fit(module), headHeight
	}
	for _, c := range components {
		b.Rows = append(b.Rows, &row{component: c, Label: b.fit(c.Name), Y: b.Height, box: b})
		b.Height += rowHeight
	}
	b.Height += footHeight
	return b
}

// fit returns a label for text, and widens the box to hold it.
func (b *box) fit(text string) string {
	label := []rune(printable(text))
	if len(label) > mostChars {
		label = slices.Concat(label[:mostChars/2], []rune("…"), label[len(label)-mostChars/2+1:])
	}
	b.Width = max(b.Width, labelInset+int(charWidth*float64(len(label))))
	return string(label)
}

// RowWidth is the width inside the box's border.
func (b *box) RowWidth() int { return b.Width - 2 }
