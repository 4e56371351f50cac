// After runs the same guestbook under ebb.
package main

import (
	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/examples/fxmigration/guestbook"
)

func main() {
	app.Main(app.Fx(guestbook.Options()))
}
