package shop

import (
	"fmt"
	"math/rand/v2"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
)

// Stuck is the name of the component of Large that waits for the gate.
const Stuck = "tax-5"

var areas = []string{"storage", "auth", "search", "stock", "tax", "billing", "shipping", "reviews", "reports", "api"}

// Large has 500 components in 50 modules, the same each time. Each needs up to
// three earlier ones.
func Large(gate Gate) app.Option {
	random := rand.New(rand.NewPCG(1, 2))
	var modules []app.Option
	var tags []string
	for _, area := range areas {
		for part := range 5 {
			var constructors []any
			for i := range 10 {
				name := fmt.Sprint(area, "-", 10*part+i)
				made := &service{millis: random.IntN(8) * random.IntN(8)}
				if name == Stuck {
					made.gate = gate
				}
				var needs []string
				for _, reach := range []int{6, 60, 500} {
					if back := random.IntN(reach); back < len(tags) {
						needs = append(needs, tags[len(tags)-1-back])
					}
				}
				tags = append(tags, fmt.Sprintf("name:%q", name))
				constructors = append(constructors, fx.Annotate(made.constructor(len(needs)), fx.ParamTags(needs...), fx.ResultTags(tags[len(tags)-1])))
			}
			modules = append(modules, app.Module(area, app.Module(fmt.Sprint("part", part), app.Provide(constructors...))))
		}
	}
	return app.Options(modules...)
}

func (s *service) constructor(needs int) any {
	return []any{
		func() *service { return s },
		func(*service) *service { return s },
		func(_, _ *service) *service { return s },
		func(_, _, _ *service) *service { return s },
	}[needs]
}
