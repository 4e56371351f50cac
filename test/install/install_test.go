//go:build install

// Package install gets the committed module as a newcomer would, outside the
// checkout, and runs the README's program on it.
package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebb/ebb/internal/testkit"
)

const (
	modulePath = "github.com/ebb/ebb"
	version    = "v0.0.1"
)

// release clones the checkout and tags its last commit.
func release(t *testing.T) (repository string) {
	t.Helper()
	repository = filepath.Join(t.TempDir(), "ebb")
	testkit.Run(t, "../..", "git", "clone", "--quiet", ".", repository)
	testkit.Run(t, repository, "git", "tag", "--force", version)
	return repository
}

// isolate gives the go command an empty module cache, so that the made-up
// version reaches no other build. Proxies come before the usual sources.
func isolate(t *testing.T, proxies ...string) {
	t.Helper()
	env := func(name string) string { return strings.TrimSpace(testkit.Run(t, ".", "go", "env", name)) }
	downloaded := "file://" + filepath.Join(env("GOMODCACHE"), "cache", "download")
	t.Setenv("GOPROXY", strings.Join(append(proxies, downloaded, env("GOPROXY")), ","))
	t.Setenv("GOFLAGS", env("GOFLAGS")+" -modcacherw")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GONOSUMDB", modulePath)
}

func followTheREADME(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	testkit.Run(t, dir, "go", "mod", "init", "newcomer")
	testkit.Run(t, dir, "go", "get", modulePath+"/app@"+version)
	testkit.WriteFile(t, filepath.Join(dir, "main.go"), testkit.GoBlocks(t, "../../README.md")[0])
	if printed := testkit.RunUntil(t, testkit.Build(t, dir), "Ctrl-C"); !slices.Contains(printed, "store closed") {
		t.Errorf("it printed %q", printed)
	}
}

func TestFromGit(t *testing.T) {
	repository := release(t)
	isolate(t)
	t.Setenv("GONOPROXY", modulePath)
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url.file://"+repository+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "https://"+modulePath)
	followTheREADME(t)
}

func TestFromAModuleZip(t *testing.T) {
	repository, proxy := release(t), t.TempDir()
	versions := filepath.Join(proxy, modulePath, "@v")
	goMod, err := os.ReadFile(filepath.Join(repository, "go.mod"))
	testkit.NoError(t, err)
	for name, content := range map[string]string{
		"list":            version + "\n",
		version + ".info": `{"Version": "` + version + `"}`,
		version + ".mod":  string(goMod),
	} {
		testkit.WriteFile(t, filepath.Join(versions, name), content)
	}
	testkit.Run(t, repository, "git", "archive", "--prefix="+modulePath+"@"+version+"/", "--output="+filepath.Join(versions, version+".zip"),
		version, ".", ":!examples", ":!benchmarks") // those are other modules
	isolate(t, "file://"+proxy)
	followTheREADME(t)
}
