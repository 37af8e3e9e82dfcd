package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gate/domain/text"
)

// A Fault is one way in which a value breaks its schema.
type Fault struct {
	Path    string // such as "plan.milestones[0].key"; empty for the whole value
	Problem string
}

func (f Fault) String() string { return cmp.Or(f.Path, "the value") + " " + f.Problem }

// Decode reads JSON into target, applies defaults and returns every fault. The
// parts without a fault are filled in all the same.
//
// It takes what sloppy clients send where the meaning is certain: a number,
// boolean, list or object inside a string, null for an absent property, and
// another letter case in an enum. Top-level properties named in ignored are dropped.
func Decode(s *Schema, data []byte, target any, ignored ...string) []Fault {
	value, err := parse(data)
	if err != nil {
		return []Fault{{"", "is not JSON: " + err.Error()}}
	}
	if value = unwrap(s, value); value == nil {
		value = object{}
	}
	if properties, ok := value.(object); ok {
		maps.DeleteFunc(properties, func(name string, _ any) bool { return slices.Contains(ignored, name) })
	}
	var d decoder
	clean, err := json.Marshal(d.value(s, value, ""))
	if err == nil {
		err = json.Unmarshal(clean, target)
	}
	if err != nil {
		d.fail("", "cannot be read: %v", err)
	}
	return d.faults
}

// An object is JSON whose shape is not known yet. It never leaves this file.
type object = map[string]any

func parse(data []byte) (value any, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil { // a decoder stops at the end of the first value
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // a number that stands for text keeps every digit
	err = decoder.Decode(&value)
	return value, err
}

// unwrap returns the JSON inside a string where s wants no string, and otherwise v.
func unwrap(s *Schema, v any) any {
	wrapped, ok := v.(string)
	if !ok || s.Type == "string" {
		return v
	}
	if s.Type == "boolean" {
		wrapped = strings.ToLower(wrapped) // Python writes True
	}
	if inner, err := parse([]byte(wrapped)); err == nil && inner != nil {
		return inner
	}
	return v
}

type decoder struct{ faults []Fault }

func (d *decoder) fail(path, format string, args ...any) {
	d.faults = append(d.faults, Fault{path, fmt.Sprintf(format, args...)})
}

// value returns v in the shape of s, or nil if it has none.
func (d *decoder) value(s *Schema, v any, path string) any {
	v = unwrap(s, v)
	switch v := v.(type) {
	case object:
		if s.Type == "object" {
			return d.object(s, v, path)
		}
	case []any:
		if s.Type == "array" {
			return d.list(s, v, path)
		}
	case string:
		if s.Type == "string" {
			return d.text(s, v, path)
		}
	case json.Number:
		if s.Type == "string" {
			return d.text(s, v.String(), path)
		}
		if n, err := v.Float64(); err == nil && (s.Type == "number" || s.Type == "integer" && n == math.Trunc(n) && math.Abs(n) <= 1<<53) {
			return d.number(s, n, path)
		}
	case bool:
		if s.Type == "boolean" {
			return v
		}
	}
	got, _ := json.Marshal(v) // it came from JSON
	d.fail(path, "must be of type %s, not %s", s.Type, text.Head(string(got), 60))
	return nil
}

func (d *decoder) object(s *Schema, given object, path string) object {
	at := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	clean, known := object{}, []string(nil)
	for name, property := range s.Properties.FromOldest() {
		known = append(known, name)
		required := slices.Contains(s.Required, name)
		words, isText := given[name].(string)
		switch absent := given[name] == nil || isText && strings.TrimSpace(words) == ""; {
		case !absent:
			clean[name] = d.value(property, given[name], at(name))
		case required:
			d.fail(at(name), "is required")
		case property.Default != nil:
			clean[name] = property.Default
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			hint := cmp.Or(text.Suggest(name, known), " (known: "+strings.Join(known, ", ")+")")
			d.fail(at(text.Head(text.Line(name), 60)), "is unknown%s", hint)
		}
	}
	return clean
}

func (d *decoder) list(s *Schema, items []any, path string) []any {
	if s.MaxItems != nil && uint64(len(items)) > *s.MaxItems {
		d.fail(path, "has %d items, and may have %d", len(items), *s.MaxItems)
		return nil
	}
	for i, item := range items {
		items[i] = d.value(s.Items, item, fmt.Sprintf("%s[%d]", path, i))
	}
	return items
}

// MaxTextLength bounds, in characters, a string whose schema names no limit.
const MaxTextLength = 100_000

func (d *decoder) text(s *Schema, v, path string) string {
	limit := uint64(MaxTextLength)
	if s.MaxLength != nil {
		limit = *s.MaxLength
	}
	if length := utf8.RuneCountInString(v); uint64(length) > limit {
		d.fail(path, "has %d characters, and may have %d", length, limit)
		return text.Head(v, 60)
	}
	if strings.ContainsRune(v, 0) {
		d.fail(path, "contains a NUL character")
	}
	if len(s.Enum) == 0 {
		return v
	}
	var options []string
	for _, option := range s.Enum {
		options = append(options, fmt.Sprint(option))
	}
	if i := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, v) }); i >= 0 {
		return options[i]
	}
	d.fail(path, "must be one of %s, not %q", strings.Join(options, ", "), text.Head(v, 60))
	return v
}

func (d *decoder) number(s *Schema, v float64, path string) float64 {
	if least, err := s.Minimum.Float64(); err == nil && v < least {
		d.fail(path, "must be at least %s", s.Minimum)
	}
	if most, err := s.Maximum.Float64(); err == nil && v > most {
		d.fail(path, "must be at most %s", s.Maximum)
	}
	return v
}
