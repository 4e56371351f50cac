package config_test

import (
	"errors"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap/zapcore"
	"golang.org/x/text/encoding/unicode"

	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/config"
)

var must = testkit.NoError

type server struct {
	Port        uint16
	ReadTimeout time.Duration
}

type common struct{ Region string }

type settings struct {
	common
	Name     string
	Password string `koanf:"secret"`
	Debug    bool
	Ratio    float64
	Count    int64
	Level    zapcore.Level
	Bind     netip.Addr
	Home     *url.URL
	Since    time.Time
	Server   server
	Backup   *server
	Mirrors  []server
	Tags     []string
	Limits   map[string]int
	Extra    map[string]any
	Skipped  string `koanf:"-"`
}

func (s settings) Validate() error {
	if s.Ratio > 1 {
		return errors.New("ratio must be at most 1")
	}
	return nil
}

func defaults() settings {
	return settings{
		Name:   "default",
		Server: server{Port: 80, ReadTimeout: time.Second},
		Backup: &server{Port: 81},
		Tags:   []string{"x", "y", "z"},
		Limits: map[string]int{"default": 1},
	}
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(path string) (settings, error) {
	return config.Load(config.Source[settings]{Defaults: defaults, File: path, EnvPrefix: "EBBTEST"})
}

// expect checks that path loads as the defaults with some changes.
func expect(t *testing.T, path string, change func(*settings)) {
	t.Helper()
	got, err := load(path)
	must(t, err)
	want := defaults()
	change(&want)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for _, name := range []string{"full.yaml", "full.toml", "full.json"} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		for how, save := range map[string]func(string) string{
			"clean":             strings.Clone,
			"CRLF":              crlf,
			"CR":                strings.NewReplacer("\n", "\r").Replace,
			"space in the time": strings.NewReplacer("01T10", "01 10").Replace,
			"mark and CRLF":     func(s string) string { return "\ufeff" + crlf(s) },
			"UTF-16LE":          utf16(unicode.LittleEndian),
			"UTF-16BE":          utf16(unicode.BigEndian),
			"no final newline":  strings.TrimSpace,
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				expect(t, write(t, strings.ToUpper(name), save(string(text))), func(s *settings) {
					s.Region, s.Name, s.Password = "eu", "Café", "one\ntwo\n"
					s.Debug, s.Ratio, s.Count = true, 0.25, 9007199254740993
					s.Level, s.Bind = zapcore.WarnLevel, netip.MustParseAddr("127.0.0.1")
					s.Home = &url.URL{Scheme: "https", Host: "example.com"}
					s.Since = time.Date(2024, 2, 1, 10, 0, 0, 0, time.UTC)
					s.Server.ReadTimeout, s.Backup.ReadTimeout = 90*time.Second, time.Hour
					s.Mirrors, s.Tags = []server{{Port: 1}, {Port: 2}}, []string{"a"}
					s.Limits = map[string]int{"Example.com": 5}
				})
			})
		}
	}
}

func TestFilesThatSetNothing(t *testing.T) {
	for name, text := range map[string]string{
		"a.yaml": "", "b.yaml": "# later\n", "c.yml": "---\nname:\nserver:\n---\n", "a.json": "\n", "b.json": `{"name": null}`, "a.toml": "[server]",
	} {
		expect(t, write(t, name, text), func(*settings) {})
	}
}

func TestYAMLScalarsMeanWhatTheFieldNeeds(t *testing.T) {
	for _, text := range []string{"1.10", "007", "0x1F", "1e3", "12345", "no", "True", "2024-02-01", "1_000", "123456789012345678901234567890"} {
		expect(t, write(t, "a.yaml", "name: "+text), func(s *settings) { s.Name = text })
	}
	for text, want := range map[string]int64{"0o644": 420, "0x1F": 31, "1_000": 1000, `"12"`: 12, "8080.0": 8080, "1e6": 1e6, "1e+06": 1e6, "-0": 0} {
		expect(t, write(t, "a.yaml", "count: "+text), func(s *settings) { s.Count = want })
	}
	expect(t, write(t, "a.yaml", "debug: Yes\nserver: &s {port: 9, read_timeout: 0}\nbackup: {<<: *s, read_timeout: 2 m}\nextra: {n: 1}"), func(s *settings) {
		s.Debug, s.Server, s.Backup = true, server{Port: 9}, &server{9, 2 * time.Minute}
		s.Extra = map[string]any{"n": 1}
	})
}

// Each of these holds the value 4242, which no message may show.
func TestMistakesNameTheFileAndKeyAndNoValue(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.yaml", "nmx: 4242", "nmx: unknown"},
		{"a.toml", "[server]\nprot = 4242", "server.prot: unknown"},
		{"a.json", `{"mirrors": [{}, {"prot": 4242}]}`, "mirrors[1].prot: unknown"},
		{"a.yaml", "password: 4242", "password: unknown"},
		{"a.yaml", "skipped: 4242", "skipped: unknown"},
		{"a.yaml", "Name: a\nname: 4242", "name: repeated key"},
		{"a.yaml", "mirrors: [{prot: 4242}]", "mirrors[0].prot: unknown key; the keys here are port, read_timeout"},
		{"a.yaml", "backup: {prot: 4242}", "backup.prot: unknown key; the keys here are port, read_timeout"},
		{"a.yaml", "server: {readTimeout: 1s, read_timeout: 4242s}", "repeated key"},
		{"a.yaml", "name: a\nname: 4242", `line 2: mapping key "name" already defined`},
		{"a.json", "{\"name\": 1,\n\"name\": 4242}", `line 2: key "name" is already defined`},
		{"a.toml", "name = 'a'\nname = '4242'", "key name is already defined"},

		{"a.yaml", "server: {read_timeout: 4242}", "server.read_timeout: want a duration with a unit"},
		{"a.json", `{"Backup": {"readTimeout": "4242"}}`, "Backup.readTimeout: want a duration with a unit"},
		{"a.toml", "[[mirrors]]\nread-timeout = 4242.5", "mirrors[0].read-timeout: want a duration with a unit"},

		{"a.yaml", "server: {port: 424242}", "server.port: out of range for uint16"},
		{"a.yaml", "server: {port: -4242}", "server.port: out of range"},
		{"a.json", `{"count": 4242.5}`, "count: want a whole number"},
		{"a.yaml", "count: 04242", "count: a leading zero is ambiguous"},
		{"a.yaml", "limits: {a.b: x4242}", "limits[a.b]: want a whole number"},
		{"a.yaml", "ratio: 0,4242", "ratio: want a number"},
		{"a.yaml", "debug: 4242", "debug: want true or false"},
		{"a.yaml", "level: 4242", "level: not a valid zapcore.Level"},
		{"a.yaml", "bind: 4242", "bind: not a valid netip.Addr"},
		{"a.yaml", "home: '://4242'", "home: not a valid url.URL"},
		{"a.toml", "since = 4242-02-01", "since: want a date, time and offset"},
		{"a.yaml", "tags: 4242", "tags: want a list"},
		{"a.yaml", "server: 4242", "server: want keys with values"},
		{"a.yaml", "name: [4242]", "name: want a single value"},
		{"a.toml", "name = 4242.10", "name: want text; put it in quotes"},
		{"a.yaml", "ratio: 4242", "ratio must be at most 1"},

		{"a.yaml", "x4242", "top level"},
		{"a.json", "[4242]", "top level"},
		{"a.yaml", "name: a\n---\nname: 4242", "line 3: a second document"},
		{"a.yaml", "name: a\n\tsecret: 4242", "line 2: "},
		{"a.yaml", "secret: *4242", "unknown anchor"},
		{"a.yaml", "secret: !!int x4242", "cannot decode"},
		{"a.yaml", "secret: {{ x4242 }}", "in quotes"},
		{"a.json", "{\n\"secret\": x4242}", "line 2: invalid character"},
		{"a.json", `{"secret": "4242`, "line 1: unexpected end"},
		{"a.json", `{"secret": 4242,}`, "invalid character '}'"},
		{"a.toml", "name =\u00a0'4242'", "line 1 has a no-break space"},
		{"a.yaml", "server:\n\tport: 4242", "line 2: found character that cannot start any token, such as a tab"},
		{"a.toml", "\nsecret = x4242", "line 2: "},
		{"a.toml", "count = 4242424242424242424242424242", "line 1: "},
		{"a.toml", "ratio = 4242e999", "line 1: "},
		{"a.json", "{\"name\": \"Caf\xe9 4242\"}", "save it as UTF-8"},
		{"a.ini", "name=4242", "must end in .yaml"},
		{"a.yaml", strings.Repeat("# 4242\n", 1<<20), "limit of 4 MiB"},
	} {
		path := write(t, c.name, c.text)
		_, err := load(path)
		testkit.ErrorContains(t, err, path, c.want)
		if err != nil && strings.Contains(strings.ReplaceAll(err.Error(), path, ""), "4242") {
			t.Errorf("shows a value: %v", err)
		}
	}
}

func TestAllMistakesAreReportedTogether(t *testing.T) {
	t.Setenv("EBBTEST_SERVER_READ_TIMEOUT", "30")
	path := write(t, "a.yaml", "nmx: a\ntgas: []\ncount: many\nserver: {prot: 1}")
	_, err := load(path)
	want := strings.ReplaceAll(`FILE: count: want a whole number
FILE: nmx: unknown key; the keys here are region, name, secret, debug, ratio, count, level, bind, home, since, server, backup, mirrors, tags, limits, extra
FILE: server.prot: unknown key; the keys here are port, read_timeout
FILE: tgas: unknown key; the keys here are region, name, secret, debug, ratio, count, level, bind, home, since, server, backup, mirrors, tags, limits, extra
EBBTEST_SERVER_READ_TIMEOUT: want a duration with a unit, such as 500ms, 30s, 5m or 2h`, "FILE", path)
	if err == nil || err.Error() != want {
		t.Fatal(err)
	}
}

func TestTheEnvironmentWinsOverTheFile(t *testing.T) {
	for name, value := range map[string]string{
		"NAME": "", "COUNT": "", "REGION": "us", "SECRET": " a=b, c ", "DEBUG": "off", "TAGS": "a, b",
		"SERVER_READ_TIMEOUT": "5s", "BACKUP__PORT": "9", "BIND": "::1", "SKIPPED": "x", "SERVICE_HOST": "unrelated",
	} {
		t.Setenv("EBBTEST_"+name, value)
	}
	expect(t, write(t, "a.yaml", "name: file\ncount: 3\ndebug: true\nserver: {port: 1, read_timeout: 1h}"), func(s *settings) {
		s.Name, s.Count, s.Region, s.Password, s.Tags = "", 3, "us", " a=b, c ", []string{"a", "b"}
		s.Server, s.Backup.Port, s.Bind = server{1, 5 * time.Second}, 9, netip.IPv6Loopback()
	})
}

func TestAmbiguousVariables(t *testing.T) {
	type tree struct {
		ServerPort int
		Server     server
		Parent     *tree
	}
	t.Setenv("EBBTEST_SERVER_PORT", "1")
	t.Setenv("EBBTEST_SERVER_READ_TIMEOUT", "1s")
	t.Setenv("EBBTEST_SERVER_READTIMEOUT", "2s")
	_, err := config.Load(config.Source[tree]{EnvPrefix: "EBBTEST_"})
	testkit.ErrorContains(t, err, "EBBTEST_SERVER_PORT: could mean ServerPort or Server.Port", "EBBTEST_SERVER_READTIMEOUT sets the same key")
}

func TestZeroSourceReadsNothing(t *testing.T) {
	t.Setenv("PORT", "1")
	t.Setenv("_PORT", "1")
	if got, err := config.Load(config.Source[server]{}); err != nil || got != (server{}) {
		t.Fatal(got, err)
	}
}

func TestMissingFile(t *testing.T) {
	source := config.Source[server]{File: filepath.Join(t.TempDir(), "absent.yaml")}
	_, err := config.Load(source)
	testkit.ErrorContains(t, err, "absent.yaml: no such file")

	source.Optional = true
	_, err = config.Load(source)
	must(t, err)
}

func FuzzLoad(f *testing.F) {
	names := []string{"full.yaml", "full.toml", "full.json"}
	for i, name := range names {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		must(f, err)
		f.Add(uint8(i), string(text))
	}
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		path := write(t, names[format%3], text)
		if _, err := load(path); err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Fatal(err)
		}
	})
}

func TestKeysThatNoFileCanSetAreNotOffered(t *testing.T) {
	_, err := config.Load(config.Source[Settings]{File: write(t, "a.yaml", "http: {adr: x}")})
	testkit.ErrorContains(t, err, "http.adr: unknown key; the keys here are addr, cert_file, key_file, tls, read_header_timeout, idle_timeout")
}
