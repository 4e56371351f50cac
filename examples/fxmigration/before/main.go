// Before runs the guestbook under fx.
package main

import (
	"go.uber.org/fx"

	"github.com/ebb/ebb/examples/fxmigration/guestbook"
)

func main() {
	fx.New(guestbook.Options()).Run()
}
