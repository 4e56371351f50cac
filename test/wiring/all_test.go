package wiring_test

import (
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
)

func TestFxFunctionTakesAll(t *testing.T) {
	reader := app.Fx(fx.Invoke(func(j *journal, all app.All[plugin]) { j.Add("fx:" + labels(all)) }))
	member := app.Component(opens[resA]("a"), app.Into[plugin]())
	runAll(t, map[string]expect{
		"with no members":        given(reader).then("fx:"),
		"provided by fx":         given(reader, app.Fx(fx.Supply(app.All[plugin]{&resA{name: "own"}}))).then("fx: own"),
		"beside an empty reader": given(reader, member, seesAll[store]()).then("open a", "fx: a", "all:", "close a"),
	})
}
