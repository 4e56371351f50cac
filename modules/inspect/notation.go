package inspect

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// notation is a language for graphs, as the formats of its lines. Nodes and
// modules are known by number, so a name appears only inside a quoted label.
type notation struct {
	begin, end             string
	beginModule, endModule string
	node                   string
	needs, notifies        string
	critical, failed       string
	escape                 func(string) string
}

var dot = notation{
	begin:       "digraph {\n  rankdir=LR\n  node [shape=box, style=rounded]\n",
	end:         "}\n",
	beginModule: "  subgraph cluster_%d {\n    label=\"%s\"\n",
	endModule:   "  }\n",
	node:        "    n%d [label=\"%s\"]\n",
	needs:       "  n%d -> n%d\n",
	notifies:    "  n%d -> n%d [style=dashed]\n",
	critical:    "  n%d [color=\"#d9660b\", penwidth=2]\n",
	failed:      "  n%d [color=\"#d1242f\", penwidth=2]\n",
	escape:      strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`).Replace,
}

var mermaid = notation{
	begin:       "flowchart LR\n",
	beginModule: "  subgraph m%d [\"%s\"]\n",
	endModule:   "  end\n",
	node:        "    n%d[\"%s\"]\n",
	needs:       "  n%d --> n%d\n",
	notifies:    "  n%d -.-> n%d\n",
	critical:    "  style n%d stroke:#d9660b,stroke-width:2px\n",
	failed:      "  style n%d stroke:#d1242f,stroke-width:2px\n",
	escape:      mermaidEntities,
}

// mermaidEntities leaves next to no punctuation, since Mermaid reads a label as
// Markdown and as HTML, and looks for directives even inside quotes.
func mermaidEntities(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ' || r == '.' {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

func (n notation) write(w io.Writer, s *snapshot) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, n.begin)
	drawn := s.drawn()
	for i, m := range modulesOf(drawn) {
		if m.Path != "" {
			fmt.Fprintf(out, n.beginModule, i, n.escape(printable(m.Path)))
		}
		for _, c := range m.Components {
			fmt.Fprintf(out, n.node, c.ID, n.escape(printable(c.Name)))
		}
		if m.Path != "" {
			fmt.Fprint(out, n.endModule)
		}
	}
	for _, e := range edgesAmong(drawn) {
		if e.Notifies {
			fmt.Fprintf(out, n.notifies, e.From, e.To)
		} else {
			fmt.Fprintf(out, n.needs, e.From, e.To)
		}
	}
	for _, c := range drawn {
		if c.Failed() {
			fmt.Fprintf(out, n.failed, c.ID)
		} else if s.Slow(c) {
			fmt.Fprintf(out, n.critical, c.ID)
		}
	}
	fmt.Fprint(out, n.end)
	return out.Flush()
}
