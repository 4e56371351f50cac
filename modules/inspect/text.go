package inspect

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// branch is a line of the text tree, with what hangs below it.
type branch struct {
	line     string
	notes    []string
	branches []*branch
}

func writeText(w io.Writer, s *snapshot) error {
	trees := []*branch{moduleTree(s)}
	if len(s.Errors) > 0 {
		trees = append(trees, errorTree(s.Errors))
	}
	if len(s.Waiting) > 0 {
		trees = append(trees, stepTree("Waiting for", s.Waiting))
	}
	if s.Start != nil {
		trees = append(trees, stepTree(s.StartHeadline(), s.Start.notablePath()))
	}
	if s.Close != nil {
		trees = append(trees, stepTree(s.CloseHeadline(), s.Close.notablePath()))
	}
	if len(s.CloseOrder) > 0 {
		trees = append(trees, closeOrderTree(s))
	}
	out := bufio.NewWriter(w)
	for i, tree := range trees {
		if i > 0 {
			fmt.Fprintln(out)
		}
		tree.write(out, "", "")
	}
	return out.Flush()
}

func (b *branch) write(out *bufio.Writer, lead, indent string) {
	fmt.Fprintln(out, lead+printable(b.line))
	for _, note := range b.notes {
		fmt.Fprintln(out, indent+"  "+printable(note))
	}
	for i, below := range b.branches {
		if i < len(b.branches)-1 {
			below.write(out, indent+"├─ ", indent+"│  ")
		} else {
			below.write(out, indent+"└─ ", indent+"   ")
		}
	}
}

func (b *branch) add(line string, notes ...string) *branch {
	below := &branch{line: line, notes: notes}
	b.branches = append(b.branches, below)
	return below
}

// module finds or adds a submodule. They arrive in order, so it is the last.
func (b *branch) module(name string) *branch {
	line := "module " + name
	if n := len(b.branches); n > 0 && b.branches[n-1].line == line {
		return b.branches[n-1]
	}
	return b.add(line)
}

func moduleTree(s *snapshot) *branch {
	root := &branch{line: fmt.Sprintf("%s: %s, %s", s.Program, s.State, count(s.Count(), "component"))}
	for _, m := range modulesOf(s.Components) {
		parent := root
		for name := range strings.FieldsFuncSeq(m.Path, func(r rune) bool { return r == '.' }) {
			parent = parent.module(name)
		}
		for _, c := range m.Components {
			parent.add(fmt.Sprintf("%s (%s) %s", c.Name, c.Origin(), c.State), s.notes(c)...)
		}
	}
	return root
}

func (s *snapshot) notes(c *component) (notes []string) {
	note := func(label string, items ...string) {
		if text := strings.Join(items, ", "); text != "" {
			notes = append(notes, label+" "+text)
		}
	}
	var times []string
	for _, stage := range c.Stages() {
		if stage.Running || !stage.Took.Negligible() {
			times = append(times, stage.Action+" "+stage.Took.String())
		}
	}
	note("needs", s.names(c.DependsOn)...)
	note("notifies", s.names(c.Notifies)...)
	note("phase", c.Placing())
	note("closed by", c.ClosedBy...)
	note("took", times...)
	return notes
}

func (s *snapshot) names(ids []id) (names []string) {
	for _, i := range ids {
		names = append(names, s.Components[i].Name)
	}
	return names
}

func errorTree(texts []string) *branch {
	tree := &branch{line: "Errors"}
	for _, text := range texts {
		lines := strings.Split(text, "\n")
		tree.add(lines[0], lines[1:]...)
	}
	return tree
}

func stepTree(title string, steps []*step) *branch {
	tree := &branch{line: title}
	for _, s := range steps {
		line := fmt.Sprintf("%7s %s %s", s.Took, s.Action, s.Subject)
		if s.GivenUp {
			line += ", given up on"
		}
		tree.add(line)
	}
	return tree
}

func closeOrderTree(s *snapshot) *branch {
	tree := &branch{line: "Close order"}
	for i, group := range s.CloseOrder {
		tree.add(fmt.Sprintf("%d. %s", i+1, strings.Join(s.names(group), ", ")))
	}
	return tree
}
