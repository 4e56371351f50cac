// Package docs checks the manual against the code.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ebb/ebb/internal/testkit"
)

const (
	root       = "../.."
	modulePath = "github.com/ebb/ebb"
)

func files(t *testing.T, extension string) (paths []string) {
	t.Helper()
	testkit.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == extension {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.NoError(t, err)
	return string(text)
}

// usersModule returns an empty module that requires this checkout.
func usersModule(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	checkout, err := filepath.Abs(root)
	testkit.NoError(t, err)
	for _, name := range []string{"go.mod", "go.sum"} {
		testkit.WriteFile(t, filepath.Join(dir, name), read(t, filepath.Join(root, name)))
	}
	testkit.Run(t, dir, "go", "mod", "edit", "-module=manual", "-require="+modulePath+"@v0.0.0", "-replace="+modulePath+"="+checkout)
	return dir
}

var wholeFile = regexp.MustCompile(`\A(//.*\n)*package `)

// A block is a whole file, which must compile, or an excerpt of one that does.
func TestCodeCompiles(t *testing.T) {
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var sources []string
	for _, path := range files(t, ".go") {
		sources = append(sources, unspaced(read(t, path)))
	}

	module := usersModule(t)
	for _, page := range files(t, ".md") {
		for i, block := range testkit.GoBlocks(t, page) {
			if wholeFile.MatchString(block) {
				file := "code.go"
				if strings.Contains(block, `"testing"`) {
					file = "code_test.go"
				}
				dir := fmt.Sprint(strings.TrimPrefix(page, root), "-", i+1)
				testkit.WriteFile(t, filepath.Join(module, dir, file), block)
			} else if excerpt := unspaced(block); !slices.ContainsFunc(sources, func(s string) bool { return strings.Contains(s, excerpt) }) {
				t.Errorf("%s: no Go file has this excerpt:\n%s", page, block)
			}
		}
	}
	testkit.Run(t, module, "go", "vet", "./...")
}

func TestREADMEsProgramRunsUntilSignalled(t *testing.T) {
	module := usersModule(t)
	testkit.WriteFile(t, filepath.Join(module, "main.go"), testkit.GoBlocks(t, root+"/README.md")[0])
	got := testkit.RunUntil(t, testkit.Build(t, module), "Ctrl-C")
	if want := []string{"worker started", "running; press Ctrl-C", "worker stopped", "store closed"}; !slices.Equal(got, want) {
		t.Errorf("it printed %q, want %q", got, want)
	}
}

var (
	code      = regexp.MustCompile("(?s)```.*?```|`.*?`")
	localLink = regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range files(t, ".md") {
		for _, link := range localLink.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestREADMEListsEveryPage(t *testing.T) {
	readme := read(t, root+"/README.md")
	for _, page := range files(t, ".md") {
		if page = strings.TrimPrefix(page, root+"/"); strings.HasPrefix(page, "docs/") && !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func TestAppLinksOnlyFxDigAndZap(t *testing.T) {
	modules := func(packages ...string) []string {
		list := append([]string{"go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, packages...)
		return slices.Compact(slices.Sorted(strings.FieldsSeq(testkit.Run(t, root, list...))))
	}
	allowed := append(modules("go.uber.org/fx", "go.uber.org/dig", "go.uber.org/zap"), modulePath)
	for _, module := range modules("./app") {
		if !slices.Contains(allowed, module) {
			t.Errorf("package app links %s", module)
		}
	}
}
