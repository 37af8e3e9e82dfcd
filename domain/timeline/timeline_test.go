package timeline_test

import (
	"encoding/json"
	"slices"
	"testing"

	"gate/domain/fault"
	"gate/domain/schema"
	"gate/domain/timeline"
)

const onePlan = `{"milestones": [{"key": "M", "title": "m", "dependsOn": null, "steps": [
	{"key": "S", "title": "s", "files": ["./src\\a.go"], "gates": [{"type": "Test", "command": "go test", "blocking": null}]}]}]}`

var answers = map[string]fault.Code{
	onePlan: "",
	"Warning: {slow}\n```json\n" + onePlan + "\n```\nDone {really}.": "",
	`{"milestones": []} No, rather: ` + onePlan:                      "",
	`{"plan": ` + onePlan + `}`:                                      "",
	"I would start with the cart.":                                   fault.ProviderOutputInvalid,
	`{"steps": []}`:                                                  fault.ProviderOutputInvalid,
	" \n":                                                            fault.ProviderOutputIncomplete,
	onePlan[:len(onePlan)-4]:                                         fault.ProviderOutputIncomplete,
}

func draft(plan timeline.Plan, problems []string) ([]timeline.Node, error) {
	return timeline.New(nil).Draft(plan, timeline.Target{}, new(world).newID, problems...)
}

func TestReadAnswer(t *testing.T) {
	for answer, code := range answers {
		plan, problems, err := timeline.ReadAnswer(answer)
		if code != "" {
			if !fault.Is(err, code) {
				t.Errorf("%q: got %v, want %s", answer, err, code)
			}
			continue
		}
		nodes, err := draft(plan, problems)
		if err != nil {
			t.Fatalf("%q: %v", answer, err)
		}
		if step := nodes[1]; step.Files[0] != "src/a.go" || step.Gates[0].Type != "test" || !step.Gates[0].Blocking {
			t.Errorf("%q: %+v", answer, step)
		}
	}
}

func TestLintOfWhatAStepSaysOfItsProof(t *testing.T) {
	test, build := []timeline.Gate{{Type: "test", Command: "make test"}}, []timeline.Gate{{Type: "build", Command: "make"}}
	nodes, err := draft(timeline.Plan{Milestones: []timeline.Milestone{{Key: "M", Steps: []timeline.Step{
		{Key: "fine", Files: []string{"tests"}, Gates: test, Expect: timeline.ExpectChange, ChangesTests: []string{`.\tests\*.py`}},
		{Key: "untested", Files: []string{"a"}, Gates: build, Expect: timeline.ExpectChange},
		{Key: "odd", Files: []string{"b"}, Gates: test, Expect: timeline.ExpectSame, ChangesTests: []string{"tests"}},
	}}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, finding := range timeline.New(nil).Lint(nodes, timeline.Ground{Files: []string{"a", "b", "tests/t.py"}}) {
		got = append(got, finding.Step+" "+finding.Kind)
	}
	if want := []string{"untested no_test", "odd test_outside_files", "odd changes_tests"}; !slices.Equal(got, want) || !nodes[1].ChangesTests.Covers("tests/t.py") {
		t.Errorf("lint: %q, want %q; the first step: %+v", got, want, nodes[1])
	}
}

func FuzzReadAnswer(f *testing.F) {
	for answer := range answers {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		plan, problems, err := timeline.ReadAnswer(answer)
		var nodes []timeline.Node
		if err == nil {
			nodes, err = draft(plan, problems)
		}
		if fault.Is(err, fault.Internal) {
			t.Fatal(err)
		}
		line := timeline.New(nodes)
		if err == nil && !slices.ContainsFunc(slices.Collect(line.Steps()), func(n *timeline.Node) bool { return line.Blocker(n) == "" }) {
			t.Fatal("a valid plan has no step that can start")
		}
	})
}

func TestTheStrictContractRequiresEverythingAndAllowsNull(t *testing.T) {
	var check func(path string, s *schema.Schema)
	check = func(path string, s *schema.Schema) {
		for _, inner := range append(slices.Clone(s.AnyOf), s.Items) {
			if inner != nil {
				check(path, inner)
			}
		}
		if s.Type != "object" {
			return
		}
		if closed, _ := json.Marshal(s.AdditionalProperties); string(closed) != "false" || len(s.Required) != s.Properties.Len() {
			t.Errorf("%s is open, or requires only %v", path, s.Required)
		}
		for name, property := range s.Properties.FromOldest() {
			nullable := len(property.AnyOf) == 2 && property.AnyOf[1].Type == "null"
			if needed := slices.Contains([]string{"milestones", "key", "steps", "type", "text"}, name) || name == "title" && path != "gates"; nullable == needed {
				t.Errorf("%s.%s is nullable: %v", path, name, nullable)
			}
			check(name, property)
		}
	}
	check("plan", schema.Strict(timeline.Contract()))
}

func TestScope(t *testing.T) {
	files := []string{"app/[id].tsx", "app/i.tsx", "doc", "docs.md", "docs/a/b.md", "src/a.go", "src/a/b.go"}
	for pattern, want := range map[string][]string{
		"docs": {"docs/a/b.md"}, "src/*.go": {"src/a.go"}, "**/b.*": {"docs/a/b.md", "src/a/b.go"},
		"app/[id].tsx": {"app/[id].tsx", "app/i.tsx"}, "{doc,docs.md}": {"doc", "docs.md"}, "src/a": {"src/a/b.go"},
	} {
		scope := timeline.Scope{pattern}
		if got := scope.Among(files); !slices.Equal(got, want) || len(scope.Outside(files)) != len(files)-len(want) {
			t.Errorf("%s names %v, want %v", pattern, got, want)
		}
	}
	for _, path := range []string{"", "..", "a/../../b", "/a", `C:\a`, "~/a", ".GIT/config", `..\a`} {
		if _, inside := timeline.CleanPath(path); inside {
			t.Errorf("%q counts as inside the repository", path)
		}
	}
}
