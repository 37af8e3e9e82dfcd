package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

type order struct {
	Name   string `json:"name" jsonschema:"maxLength=5" jsonschema_description:"Who, in short."`
	Count  int    `json:"count,omitempty" jsonschema:"minimum=1,maximum=9,default=3"`
	Urgent bool   `json:"urgent,omitempty"`
	Items  []item `json:"items,omitempty" jsonschema:"maxItems=2"`
}

type item struct {
	Size string   `json:"size" jsonschema:"enum=small,enum=large"`
	Tags []string `json:"tags,omitempty"`
}

func decode(input string) (o order, faults []Fault) {
	faults = Decode(For[order](), []byte(input), &o, "ignored")
	return o, faults
}

func TestDecodeTakesWhatIsCertain(t *testing.T) {
	for input, want := range map[string]string{
		`{"name": "Größe"}`: `{Größe 3 false []}`,
		`{"name": "a", "count": null, "urgent": "", "items": " ", "ignored": 1}`: `{a 3 false []}`,
		`{"name": 12, "count": " 4 ", "urgent": "True"}`:                         `{12 4 true []}`,
		`{"name": "true", "count": 4.0, "items": "[{\"size\": \"LARGE\"}]"}`:     `{true 4 false [{large []}]}`,
		`{"name": "a", "items": ["{\"size\": \"small\", \"tags\": [\"[]\"]}"]}`:  `{a 3 false [{small [[]]}]}`,
		`"{\"name\": \"a\", \"ignored\": 1}"`:                                    `{a 3 false []}`,
	} {
		if got, faults := decode(input); fmt.Sprint(got) != want || faults != nil {
			t.Errorf("%s gave %v and %v, want %s", input, got, faults, want)
		}
	}
}

func TestANumberForTextKeepsItsDigits(t *testing.T) {
	got, faults := decode(`{"name": 1.10, "items": [{"size": "small", "tags": [1766673050123456789, 12e4567]}]}`)
	if want := `{1.10 3 false [{small [1766673050123456789 12e4567]}]}`; fmt.Sprint(got) != want || faults != nil {
		t.Errorf("got %v and %v, want %s", got, faults, want)
	}
}

func TestDecodeNamesEveryFault(t *testing.T) {
	for input, want := range map[string]string{
		``:                    `name is required`,
		`null`:                `name is required`,
		`{"name": " "}`:       `name is required`,
		`{"name"`:             `the value is not JSON: unexpected end of JSON input`,
		`[1]`:                 `the value must be of type object, not [1]`,
		`{"name": "a\u0000"}`: `name contains a NUL character`,
		`{"name": "a", "count": 1.5, "urgent": "yes"}`: `count must be of type integer, not 1.5; urgent must be of type boolean, not "yes"`,
		`{"name": "a", "count": 1e30}`:                 `count must be of type integer, not 1e30`,
		`{"name": "a", "count": 0, "items": [1,2,3]}`:  `count must be at least 1; items has 3 items, and may have 2`,
		`{"name": "abcdef", "count": "10"}`:            `name has 6 characters, and may have 5; count must be at most 9`,
		`{"Name": "a", "x": 1}`:                        `name is required; Name is unknown (did you mean "name"?); x is unknown (known: name, count, urgent, items)`,
		`{"name": "a", "items": [null, {"size": "big", "ignored": 1}]}`: `items[0] must be of type object, not null; ` +
			`items[1].size must be one of small, large, not "big"; items[1].ignored is unknown (known: size, tags)`,
	} {
		_, faults := decode(input)
		var got []string
		for _, f := range faults {
			got = append(got, f.String())
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s gave %q, want %s", input, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"name": "a", "count": "2", "items": "[{\"size\": \"Small\", \"tags\": [1]}]"}`)
	f.Fuzz(func(t *testing.T, input string) {
		first, faults := decode(input)
		if faults != nil {
			return
		}
		clean, _ := json.Marshal(first)
		if second, faults := decode(string(clean)); faults != nil || fmt.Sprint(second) != fmt.Sprint(first) {
			t.Errorf("%s was taken as %s, which gives %v and %v", input, clean, second, faults)
		}
	})
}

func TestEncodeWritesNoNullList(t *testing.T) {
	type node struct {
		Name     string
		Children []node
		Next     *node `json:",omitempty"`
	}
	got, err := Encode(node{Name: "<a>", Children: []node{{}}, Next: &node{}})
	const want = `{"Name":"<a>","Children":[{"Name":"","Children":[]}],"Next":{"Name":"","Children":[]}}`
	if string(got) != want || err != nil {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestStrictRequiresAllAndLeavesTheOriginal(t *testing.T) {
	s := For[item]()
	before, _ := json.Marshal(s)
	got, _ := json.Marshal(Strict(s))
	const want = `{"properties":{"size":{"type":"string","enum":["small","large"]},"tags":{"anyOf":[{"items":{"type":"string"},"type":"array"},{"type":"null"}]}},` +
		`"additionalProperties":false,"type":"object","required":["size","tags"]}`
	if after, _ := json.Marshal(s); string(got) != want || string(after) != string(before) {
		t.Errorf("got %s, and the original is now %s", got, after)
	}
}

func TestProse(t *testing.T) {
	const want = `- "name" (string) Who, in short.
- "count" (integer, optional, 3 by default)
- "urgent" (boolean, optional)
- "items" (array of objects, optional)
  - "size" (one of ["small" "large"])
  - "tags" (array of strings, optional)
`
	if got := Prose(For[order]()); got != want {
		t.Errorf("got:\n%s", got)
	}
}
