package protocol

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"gate/e2e/gatetest"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md and testdata/contract.txt")

// requireCurrent compares a generated file with what it should be.
func requireCurrent(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		check(t, os.WriteFile(path, []byte(want), 0o600))
	}
	got, err := os.ReadFile(path)
	check(t, err)
	if change := diff.Diff(path, []byte(strings.ReplaceAll(string(got), "\r\n", "\n")), "now", []byte(want)); change != nil {
		t.Errorf("%s\nIf that is meant, run: go test ./e2e/protocol -run Current -update", change)
	}
}

type listedTool struct {
	Name, Description         string
	InputSchema, OutputSchema json.RawMessage
	Annotations               struct{ ReadOnlyHint, DestructiveHint, IdempotentHint, OpenWorldHint bool }
}

func (w *wire) list() []listedTool {
	w.t.Helper()
	return decode[struct{ Tools []listedTool }](w.t, w.ask(request(1, "tools/list", "{}")).Result).Tools
}

// A plainSchema has only what every client takes. A reference, a union, a list
// of types or a boolean in place of a schema does not decode.
type plainSchema struct {
	Type, Description, Format             string
	Properties                            map[string]plainSchema
	Items                                 *plainSchema
	Required, Enum                        []string
	Default                               json.RawMessage
	Minimum, Maximum, MaxLength, MaxItems json.Number
}

func plain(t *testing.T, data []byte) (s plainSchema) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return s
}

// walk visits the properties, however deep.
func (s plainSchema) walk(path string, visit func(path string, s plainSchema, required bool)) {
	if s.Items != nil {
		s.Items.walk(path+"[]", visit)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		visit(path+"."+name, s.Properties[name], slices.Contains(s.Required, name))
		s.Properties[name].walk(path+"."+name, visit)
	}
}

func (s plainSchema) String() string {
	switch {
	case s.Items != nil:
		return "[" + s.Items.String() + "]"
	case s.Enum != nil:
		return strings.Join(s.Enum, "|")
	}
	return s.Type
}

func TestListingSuitsEveryClient(t *testing.T) {
	tools, size := openWire(t, newUser(t)).list(), 0
	toolName, fieldName := regexp.MustCompile(`^[a-z_]{1,40}$`), regexp.MustCompile(`\.[a-z][a-zA-Z]*$`)
	for _, tool := range tools {
		size += len(fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":%s},`, tool.Name, tool.Description, tool.InputSchema))
		input, output := plain(t, tool.InputSchema), plain(t, tool.OutputSchema)
		if !toolName.MatchString(tool.Name) || tool.Description == "" || input.Type != "object" || output.Type != "object" {
			t.Errorf("%s needs a short name, a description and two object schemas", tool.Name)
		}
		for _, s := range []plainSchema{input, output} {
			s.walk(tool.Name, func(path string, s plainSchema, _ bool) {
				if !fieldName.MatchString(path) || s.Type == "" || s.Type == "array" && (s.Items == nil || s.Items.Type == "") {
					t.Errorf("%s needs a camelCase name and one plain type", path)
				}
			})
		}
		// What a gate's command means is said once, and every other tool that takes a plan says where.
		if _, takesPlan := input.Properties["plan"]; takesPlan && !strings.Contains(string(tool.InputSchema), "exit 0") {
			gatetest.Contains(t, tool.Description, "as timeline_draft does")
		}
		hints := tool.Annotations
		_, keyed := input.Properties["idempotencyKey"]
		if hints.ReadOnlyHint == keyed || hints.ReadOnlyHint && hints.DestructiveHint || !hints.IdempotentHint {
			t.Errorf("%s has the hints %+v; takes a key: %t", tool.Name, hints, keyed)
		}
		equal(t, tool.Name+" takes a project", input.Properties["project"].Type, "string")
	}
	if len(tools) == 0 || len(tools) >= 48 || size > 30_000 {
		t.Errorf("%d tools in %d bytes; the listing may have fewer than 48, in 30 KB", len(tools), size)
	}
}

// describeTools lists each tool with its hints, and under it its arguments and result fields.
func describeTools(t *testing.T) string {
	var contract strings.Builder
	firstWith := map[string]string{}
	for _, tool := range openWire(t, newUser(t)).list() {
		fmt.Fprintf(&contract, "%s %+v\n", tool.Name, tool.Annotations)
		describe := func(path string, s plainSchema, required bool) {
			if !required {
				path += "?"
			}
			fmt.Fprintln(&contract, "\t"+strings.TrimSpace(fmt.Sprintf("%s %s %s", path, s, s.Default)))
		}
		plain(t, tool.InputSchema).walk("in", describe)
		if first, ok := firstWith[string(tool.OutputSchema)]; ok {
			fmt.Fprintln(&contract, "\tout as", first)
			continue
		}
		firstWith[string(tool.OutputSchema)] = tool.Name
		plain(t, tool.OutputSchema).walk("out", describe)
	}
	return contract.String()
}

func TestContractIsCurrent(t *testing.T) {
	requireCurrent(t, "testdata/contract.txt", describeTools(t))
}

func TestSelectionsNarrowTheTable(t *testing.T) {
	u := newUser(t)
	names := func(c *gatetest.Client) string { return strings.Join(slices.Sorted(maps.Keys(c.Tools)), " ") }
	all, reads := u.Connect(), []string(nil)
	for name, tool := range all.Tools {
		if tool.Annotations.ReadOnlyHint {
			reads = append(reads, name)
		}
	}
	slices.Sort(reads)

	readOnly := u.Connect("--read-only")
	equal(t, "--read-only", names(readOnly), strings.Join(reads, " "))
	if _, err := readOnly.Try("issue_create", args{"title": "A", "idempotencyKey": "a"}); err == nil {
		t.Error("--read-only ran a tool that it does not list")
	}
	equal(t, "issues", gatetest.Call[record](all, "issue_list", nil).Total, 0)

	some := u.Connect("--toolsets", "memory,board")
	gatetest.Contains(t, names(some), "memory_search", "memory_refresh", "issue_create")
	gatetest.Lacks(t, names(some), "timeline_", "step_", "feature_")
	if _, stderr, code := u.Try("mcp", "--toolsets", "memry"); code == 0 || !strings.Contains(stderr, "memory, planning, runs, board") {
		t.Errorf("an unknown toolset gave %d: %s", code, stderr)
	}

	u.Env = append(u.Env, "GATE_RUN=run_some")
	reads = append(reads, "gate_submit_evidence", "gate_ask")
	slices.Sort(reads)
	equal(t, "in a run", names(u.Connect()), "gate_ask gate_submit_evidence memory_grep memory_history memory_impact memory_read memory_references memory_search")
	equal(t, "in a run that asks for all", names(u.Connect("--toolsets", "memory,planning,runs,board")), strings.Join(reads, " "))
	_, stderr, _ := u.Try("call", "issue_create", `{"title": "A"}`)
	gatetest.Contains(t, stderr, "FORBIDDEN: issue_create")
}

func TestTheCoreIsSmallAndHoldsTheLoop(t *testing.T) {
	u := newUser(t)
	core, size := u.Connect("--toolsets", "core"), 0
	for _, tool := range core.Tools {
		listed, err := json.Marshal([]any{tool.Name, tool.Description, tool.InputSchema})
		check(t, err)
		size += len(listed)
	}
	if len(core.Tools) > 16 || size > 11_000 {
		t.Errorf("%d tools in %d bytes; the core may have 16, in 11 KB", len(core.Tools), size)
	}
	instructions := core.InitializeResult().Instructions
	gatetest.Contains(t, instructions, "memory_references over grep", "timeline_draft", "step_submit")
	for name := range u.Connect().Tools {
		if core.Tools[name] == nil && strings.Contains(instructions, name) {
			t.Errorf("the instructions name %s, which the core lacks", name)
		}
	}
}
