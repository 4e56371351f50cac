package inspect

import (
	"fmt"
	"image"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// randomGraph scatters components over modules, which so come to use each other.
func randomGraph(random *rand.Rand, components, modules int) (g app.Graph) {
	for i := range components {
		c := app.ComponentInfo{ID: i, Name: fmt.Sprint("*pkg.Type", i), State: lifecycle.Declared, ClosedBy: []string{"Close()"}}
		if m := random.IntN(modules + 1); m > 0 {
			c.Module = fmt.Sprint("module", m)
		}
		for range min(i, random.IntN(4)) {
			c.DependsOn = append(c.DependsOn, random.IntN(i))
		}
		g.Components = append(g.Components, c)
	}
	return g
}

func TestDiagramHoldsEveryComponentOnceWithNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		n := 1 + random.IntN([]int{12, 50, 500}[i%3])
		d := newSnapshot(randomGraph(random, n, random.IntN(1+n/3))).Diagram()
		var placed []image.Rectangle
		rows := 0
		for _, b := range d.Boxes {
			at := image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Height)
			if !at.In(image.Rect(0, 0, d.Width, d.Height)) || b.column >= mostColumns {
				t.Fatalf("graph %d: %v in column %d is outside %d×%d", i, at, b.column, d.Width, d.Height)
			}
			for _, other := range placed {
				if at.Overlaps(other) {
					t.Fatalf("graph %d: %v overlaps %v", i, at, other)
				}
			}
			placed, rows = append(placed, at), rows+len(b.Rows)
		}
		if rows != n {
			t.Fatalf("graph %d: %d rows for %d components", i, rows, n)
		}
	}
}

func BenchmarkPage(b *testing.B) {
	for _, n := range []int{500, 5000} {
		g := randomGraph(rand.New(rand.NewPCG(1, 2)), n, n/10)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, g, HTML); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
