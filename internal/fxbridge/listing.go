package fxbridge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ebb/ebb/internal/signature"
)

// Listing describes the surveyed functions to a reader.
type Listing struct {
	// Functions are in the order in which they are written.
	Functions []Listed

	survey *Survey
	index  map[*function]int
}

// Listed is one function, or one supplied value.
type Listed struct {
	ID ID
	// Title is the first thing that it gives, or else Func.
	Title, Func, Place, ModulePath string
	// Uses lists the functions that give its inputs, and Outside the inputs
	// that something outside the options may give.
	Uses    []int
	Outside []signature.Key
}

// List resolves each function's inputs as dig will.
func (s *Survey) List() *Listing {
	l := &Listing{survey: s, index: make(map[*function]int, len(s.functions))}
	for i, f := range s.functions {
		l.index[f] = i
	}
	for _, f := range s.functions {
		listed := f.listed()
		for _, in := range f.Inputs {
			givers, open := l.givers(in.Key, f.scope, f)
			if listed.Uses = append(listed.Uses, givers...); open {
				listed.Outside = append(listed.Outside, in.Key)
			}
		}
		l.Functions = append(l.Functions, listed)
	}
	return l
}

// Givers returns the functions that give key outside any fx module.
func (l *Listing) Givers(key signature.Key) []int {
	givers, _ := l.givers(key, l.survey.root, nil)
	return givers
}

func (l *Listing) givers(key signature.Key, in *scope, taker *function) (givers []int, open bool) {
	for at := in; at != nil; at = at.parent {
		for _, f := range l.survey.decorators[key] {
			if f.scope == at && f != taker {
				return []int{l.index[f]}, false
			}
		}
	}
	for at := in; at != nil; at = at.parent {
		for _, f := range l.survey.providers[key] {
			if i, users := l.index[f]; users && (f.private && f.scope == at || !f.private && at.parent == nil) {
				givers = append(givers, i)
			}
		}
		if len(givers) > 0 && key.Group == "" {
			return givers, false
		}
	}
	return givers, true
}

func (f *function) listed() Listed {
	l := Listed{ID: ID{Name: f.eventName(), Module: f.scope.name}, ModulePath: f.scope.path()}
	if l.Func, l.Place = f.Origin.Func(); l.Place == "" {
		file, line := f.option.site()
		l.Place = fmt.Sprintf("%s:%d", path.Base(file), line)
	}
	if l.Title = cmp.Or(l.Func, "an fx option"); len(f.Outputs) > 0 {
		l.Title = keyName(f.Outputs[0].Key)
	}
	return l
}

func (s *scope) path() string {
	var names []string
	for ; s.parent != nil; s = s.parent {
		names = append(names, s.name)
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}
