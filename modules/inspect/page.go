package inspect

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/page.js
	pageJS string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(pageCSS) },
		"script": func() template.JS { return template.JS(pageJS) },
		"policy": policy,
		"count":  count,
		"join":   strings.Join,
	}).Parse(pageHTML))
})

// policy lets the page use its own style and script, and ask only for itself.
func policy() string {
	hash := func(text string) string {
		// A browser hashes what it parsed, and a checkout may have added returns.
		sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	return fmt.Sprintf("default-src 'none'; img-src data:; connect-src 'self'; style-src 'sha256-%s'; script-src 'sha256-%s'", hash(pageCSS), hash(pageJS))
}

func writePage(w io.Writer, s *snapshot) error { return pageTemplate().Execute(w, s) }
