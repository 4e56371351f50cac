package app

import (
	"slices"
	"sync"
	"sync/atomic"
)

// process lists the applications that handle signals or are about to exit, so
// that none of them exits while another is still open.
var process applications

type applications struct {
	ending  atomic.Bool // one of them is going to exit
	exiting sync.Mutex  // held for good by the one that does

	mu   sync.Mutex // guards list
	list []*App
}

func (all *applications) add(a *App) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if !slices.Contains(all.list, a) {
		all.list = append(all.list, a)
	}
}

func (all *applications) remove(a *App) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = slices.DeleteFunc(all.list, func(other *App) bool { return other == a })
}

func (all *applications) others(a *App) []*App {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(all.list), func(other *App) bool { return other == a })
}
