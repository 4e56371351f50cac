package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

type format struct {
	parse   func([]byte) (map[string]any, error)
	dialect dialect
}

func formatOf(path string) (format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml":
		return format{parse: parseYAML}, nil
	case ".json":
		return format{parse: parseJSON}, nil
	case ".toml":
		return format{parseTOML, dialect{spellingIsLost: true}}, nil
	}
	return format{}, fmt.Errorf("%s: the name must end in .yaml, .yml, .toml or .json", path)
}

var errNoKeys = errors.New("the top level must be keys with values")

var (
	// quotation spans the pieces of input that a parser's message shows.
	quotation   = regexp.MustCompile("(?s):?\\s*(U\\+[0-9A-F]+\\s*|['\"`].*['\"`])+")
	punctuation = regexp.MustCompile(`^:?\s*(U\+[0-9A-F]+ )?'[[:punct:]]'$`)
)

// withoutInput removes what may be part of a secret from a parser's message.
func withoutInput(message string) string {
	return quotation.ReplaceAllStringFunc(message, func(quoted string) string {
		if punctuation.MatchString(quoted) {
			return quoted
		}
		return ""
	})
}

// withHint points at the invisible characters that often cause a syntax error.
func withHint(err error, text []byte) error {
	for i, line := range bytes.Split(text, []byte("\n")) {
		if bytes.ContainsRune(line, '\u00a0') {
			return fmt.Errorf("%w (line %d has a no-break space)", err, i+1)
		}
	}
	return err
}

func parseYAML(text []byte) (map[string]any, error) {
	var values map[string]any
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, yamlError(err)
		}
		switch root := document.Content[0]; {
		case root.ShortTag() == "!!null":
		case values != nil:
			return nil, fmt.Errorf("line %d: a second document; a file may have only one", root.Line)
		case root.Kind != yaml.MappingNode:
			return nil, errNoKeys
		default:
			keepSpelling(root)
			if err := root.Decode(&values); err != nil {
				return nil, yamlError(err)
			}
		}
	}
}

// keepSpelling leaves as text every scalar that YAML would change, such as 1.10,
// 007 or a date. The field's type then decides what it means.
func keepSpelling(node *yaml.Node) {
	if tag := node.ShortTag(); node.Kind == yaml.ScalarNode && node.Style == 0 && tag != "!!null" && tag != "!!merge" {
		var value any
		if node.Decode(&value) != nil || fmt.Sprint(value) != node.Value {
			node.Tag = "!!str"
		}
	}
	for _, child := range node.Content {
		keepSpelling(child)
	}
}

func yamlError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typeErr.Errors[0]
	}
	switch {
	case strings.Contains(message, ": mapping key "): // a repeated key, which is no secret
		return errors.New(message)
	case strings.HasSuffix(message, "cannot start any token"):
		return fmt.Errorf("%s, such as a tab, @ or `", message)
	case strings.HasPrefix(message, "invalid map key"):
		return errors.New("invalid map key; put a value that begins with { in quotes")
	}
	return errors.New(withoutInput(message))
}

func parseTOML(text []byte) (values map[string]any, err error) {
	if err = toml.Unmarshal(text, &values); err == nil {
		return values, nil
	}
	message := withoutInput(strings.TrimPrefix(err.Error(), "toml: "))
	if strings.Contains(message, "strconv") || strings.Contains(message, "number") { // these show it unquoted
		message = "not a valid number"
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		return nil, fmt.Errorf("line %d: %s", line, message)
	}
	return nil, errors.New(message)
}

func parseJSON(text []byte) (map[string]any, error) {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n")) }
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d: %s", lineAt(syntaxErr.Offset), withoutInput(syntaxErr.Error()))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	value, err := readJSON(decoder)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", lineAt(decoder.InputOffset()), err)
	}
	if values, ok := value.(map[string]any); ok {
		return values, nil
	}
	return nil, errNoKeys
}

// readJSON reads one valid value. Unlike Unmarshal, it refuses a repeated key.
func readJSON(decoder *json.Decoder) (any, error) {
	token, err := decoder.Token()
	if _, nested := token.(json.Delim); err != nil || !nested {
		return token, err
	}
	object, list := map[string]any{}, []any{}
	isObject := token == json.Delim('{')
	for decoder.More() {
		var key string
		if isObject {
			name, _ := decoder.Token()
			key, _ = name.(string)
			if _, repeated := object[key]; repeated {
				return nil, fmt.Errorf("key %q is already defined", key)
			}
		}
		value, err := readJSON(decoder)
		if err != nil {
			return nil, err
		}
		object[key], list = value, append(list, value)
	}
	if _, err := decoder.Token(); err != nil || isObject {
		return object, err
	}
	return list, nil
}
