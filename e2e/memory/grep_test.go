package memory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/rank"
	"gate/e2e/gatetest"
)

var settings = files{
	"ci.yml":       "jobs:\r\n  # On each push.\r\n  test:\r\n    run: go test\r\n  lint:\r\n    run: go vet\r\n",
	"package.json": "\uFEFF{\n  \"scripts\": {\n    \"test\": \"vitest\"\n  }\n}\n",
	"py/p.toml":    "[tool.ruff]\nline-length = 99\n\n[tool.ruff.lint]\nselect = 1\n\n[tool.mypy]\nstrict = true\n",
}

func TestGrepListsEveryMatchUnderItsHolder(t *testing.T) {
	u, c := connect(t, shapes)
	u.Write(settings)
	u.Write(files{".env": "KEY=side\n", "big.txt": strings.Repeat("side\n", 300_000)})
	for _, test := range []struct {
		args args
		want string
	}{
		{args{"pattern": `side\b`}, "square.go#Square\n3: type Square struct{ side int }\nsquare.go#Square.Area\n7: return q.side * q.side"},
		{args{"pattern": "S.AREA(", "literal": true, "ignoreCase": true}, "shape.go#Twice\n7: a := s.Area()\n8: return a + s.Area()"},
		{args{"pattern": `s\.Area`, "offset": 1}, "shape.go#Twice\n8: return a + s.Area()"},
		{args{"pattern": "^package", "offset": 1, "limit": 2}, "field.go\n1: package m\nshape.go\n1: package m"},
		{args{"pattern": "go vet$"}, "ci.yml#jobs.lint.run\n6: run: go vet"},
		{args{"pattern": "true", "path": "*.toml"}, "py/p.toml#tool.mypy.strict\n8: strict = true"},
		{args{"pattern": "Squares?", "path": "doc"}, "doc/a.md\n7: ## Squares"},
		{args{"pattern": "true", "path": filepath.Join(u.Repo, "py/*.toml")}, "py/p.toml#tool.mypy.strict\n8: strict = true"},
		{args{"pattern": "zebrafish"}, ""},
	} {
		if got := gatetest.Call[answer](c, "memory_grep", test.args).Text; got != test.want {
			t.Errorf("%v:\n%s", test.args, got)
		}
	}
	gatetest.Contains(t, u.Gate("grep", "--limit", "1", "-F", "s.Area("), "7: a := s.Area()\n", "2 in all", "not searched: big.txt")
	none := gatetest.Call[answer](c, "memory_grep", args{"pattern": `KEY\|side`})
	gatetest.Contains(t, fmt.Sprint(none.Notes), "Write | for either", "not searched: .env")
	c.Refuses("INVALID_ARGUMENT", "memory_grep", args{"pattern": "Area("})
	c.Refuses("NOT_FOUND", "memory_grep", args{"pattern": "a", "path": "*.rs"})
	c.Refuses("NOT_FOUND", "memory_grep", args{"pattern": "a", "path": "../"})
}

func TestGrepSeesEditsThatGitOverlooks(t *testing.T) {
	u, c := connect(t, files{"same.txt": "kept\n", "longer.txt": "kept\n", "sparse.txt": "kept\n"})
	u.Git("update-index", "--assume-unchanged", "same.txt")
	u.Git("update-index", "--skip-worktree", "longer.txt", "sparse.txt")
	u.Write(files{"same.txt": "edit\n", "longer.txt": "edited\n"})
	if err := os.Remove(filepath.Join(u.Repo, "sparse.txt")); err != nil {
		t.Fatal(err)
	}
	got := gatetest.Call[answer](c, "memory_grep", args{"pattern": "edit|kept"})
	equal(t, "matches", strings.Fields(got.Text),
		"longer.txt", "1:", "edited", "same.txt", "1:", "edit", "sparse.txt", "1:", "kept")
}

func TestSeveralNodesInOneRead(t *testing.T) {
	u, c := connect(t, shapes)
	got := gatetest.Call[answer](c, "memory_read", args{"nodes": []string{"counter", "Area", "field.go", "count.go:7"}})
	const want = "count.go:7-7\nvar counter = Count\n\nfield.go\n3: type Field struct{}\n5: func (Field) Area() string"
	if got.Text != want || len(got.Notes) != 1 || !strings.HasPrefix(got.Notes[0], "AMBIGUOUS") {
		t.Errorf("got %+v", got)
	}
	gatetest.Contains(t, u.Gate("read", "Twice", "Count", "Absent"), "func Twice", "func Count", "NOT_FOUND")
	c.Refuses("INVALID_ARGUMENT", "memory_read", nil)

	u.Write(files{"long.go": "package m\n\nfunc Long() {\n" + strings.Repeat("\t\tprintln(\"\\\"\")\n", 3000) + "}\n"})
	long := c.Do("memory_read", args{"nodes": []string{"Long", "Twice"}})
	if gatetest.Contains(t, string(long), "for the rest", `from \"Twice\"`); len(long) > 32_000 {
		t.Errorf("the result has %d bytes", len(long))
	}
}

func TestKeysAreReadAndFound(t *testing.T) {
	u, c := connect(t, settings)
	const job = "ci.yml:2-4\n  # On each push.\n  test:\n    run: go test"
	for node, want := range map[string]string{
		"ci.yml#jobs.test": job,
		"ci.yml#test":      job,
		"ci.yml:3":         job,
		"scripts.test":     "package.json:3-3\n    \"test\": \"vitest\"",
		"p.toml#tool.ruff": "py/p.toml:1-5\n[tool.ruff]\nline-length = 99\n\n[tool.ruff.lint]\nselect = 1",
	} {
		if got := read(c, node).Text; got != want {
			t.Errorf("%s:\n%s", node, got)
		}
	}
	gatetest.Contains(t, c.Refuses("AMBIGUOUS", "memory_read", args{"node": "run"}), "ci.yml#jobs.lint.run")
	gatetest.Contains(t, c.Refuses("NOT_FOUND", "memory_read", args{"node": "ci.yml#jobs.deploy"}), `no key "jobs.deploy"`)
	u.Write(files{"chart.yml": "a: {{ b }}\n c: [\n"})
	gatetest.Contains(t, c.Refuses("NOT_FOUND", "memory_read", args{"node": "chart.yml#a"}), "does not parse")
	c.Refuses("INVALID_ARGUMENT", "memory_references", args{"node": "jobs.test"})
	gatetest.Contains(t, u.Gate("history", "jobs.test"), u.Base[:12])
	gatetest.Contains(t, u.Gate("ask", "who uses scripts.test"), "package.json:3")

	found := gatetest.Call[struct{ Results []rank.Result }](c, "memory_search", args{"query": "ruff.line-length"}).Results
	if len(found) != 1 || found[0].ID != "py/p.toml#tool.ruff.line-length" || found[0].Kind != "key" {
		t.Errorf("got %+v", found)
	}
	large := "outer:\n  inner:\n"
	for i := range 500 {
		large += fmt.Sprintf("    key%d: value\n", i)
	}
	u.Write(files{"large.yaml": large + "last: 1\n"})
	equal(t, "an outline", []string{read(c, "large.yaml").Text}, "1: outer:\n2:   inner:\n503: last: 1")
}
