package memory_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/capsule"
	"gate/domain/source/languages"
	"gate/e2e/gatetest"
)

var shapes = files{
	"go.mod":    "module m\n",
	"shape.go":  "package m\n\n// A Shape has an area.\ntype Shape interface{ Area() int }\n\nfunc Twice(s Shape) int {\n\ta := s.Area()\n\treturn a + s.Area()\n}\n",
	"square.go": "package m\r\n\r\ntype Square struct{ side int }\r\n\r\n// Area is exact.\r\nfunc (q Square) Area() int {\r\n\treturn q.side * q.side\r\n}\r\n",
	"field.go":  "package m\n\ntype Field struct{}\n\nfunc (Field) Area() string { return \"north\" }\n",
	"count.go":  "package m\n\nfunc Count(n int) int {\n\treturn Count(n - 1)\n}\n\nvar counter = Count\n",
	"doc/a.md":  "# Shapes\n\n```sh\n# no heading\n```\n\n## Squares\n",
}

type answer struct {
	Node, Text, Possible, Next string
	Total                      int
	Truncated                  bool
	Notes                      []string
	Learned                    []capsule.Note
}

func read(c *gatetest.Client, node string) answer {
	c.TB.Helper()
	return gatetest.Call[answer](c, "memory_read", args{"node": node})
}

func references(c *gatetest.Client, node, kind string) []string {
	c.TB.Helper()
	found := gatetest.Call[answer](c, "memory_references", args{"node": node, "kind": kind})
	return strings.FieldsFunc(found.Text, func(r rune) bool { return r == '\n' })
}

func TestReadGivesWhatWasAskedForAlone(t *testing.T) {
	u, c := connect(t, shapes)
	const area = "square.go:5-8\n// Area is exact.\nfunc (q Square) Area() int {\n\treturn q.side * q.side\n}"
	for node, want := range map[string]string{
		"Square.Area":      area,
		"square.go:7":      area,
		"m.(*Square).Area": area,
		"Square#Area":      area,
		filepath.Join(u.Repo, "square.go") + ":7": area,
		"shape.go:7-8": "shape.go:7-8\n\ta := s.Area()\n\treturn a + s.Area()",
		"shape.go":     "4: type Shape interface{ Area() int }\n6: func Twice(s Shape) int",
		"field.go":     "3: type Field struct{}\n5: func (Field) Area() string",
		"doc/a.md":     "1: # Shapes\n7: ## Squares",
		"go.mod":       "go.mod:1-1\nmodule m",
	} {
		if got := read(c, node).Text; got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", node, got, want)
		}
	}
	gatetest.Contains(t, read(c, ".").Text, "doc/ (1)\n", "count.go\n  3: func Count(n int) int\n")
	c.Refuses("NOT_FOUND", "memory_read", args{"node": "other.Twice"})
	c.Refuses("AMBIGUOUS", "memory_read", args{"node": "Area"})
	c.Refuses("INVALID_ARGUMENT", "memory_read", args{"node": "shape.go:90-99"})
	c.Refuses("INVALID_ARGUMENT", "memory_read", args{"node": "shape.go:5-2"})
	c.Refuses("INVALID_ARGUMENT", "memory_history", args{"node": "shape.go:300"})
	c.Refuses("INVALID_ARGUMENT", "memory_references", args{"node": "shape.go:300"})
	c.Refuses("NOT_FOUND", "memory_read", args{"node": "../../etc/passwd:1-2"})
}

func TestALongReadSaysHowToGoOn(t *testing.T) {
	_, c := connect(t, files{"long.go": "package m\n\nfunc Long() {\n" + strings.Repeat("\tprintln(\"a line of some length\")\n", 1200) + "}\n"})
	first := read(c, "Long")
	rest := read(c, strings.Fields(first.Next)[1])
	if got := strings.Count(first.Text+rest.Text, "println"); got != 1200 || !first.Truncated || rest.Truncated {
		t.Errorf("got %d lines, after %q", got, first.Next)
	}
	if asked := c.Do("memory_query", args{"question": "show Long", "tokenBudget": 400}); capsule.Tokens(asked) > 400 || !strings.Contains(string(asked), "println") {
		t.Errorf("got %s", asked)
	}
}

func TestReferencesGiveEveryLine(t *testing.T) {
	u, c := connect(t, shapes)
	equal(t, "two in one function", references(c, "Shape.Area", "uses"), "shape.go:7: a := s.Area()", "shape.go:8: return a + s.Area()")
	equal(t, "uses", references(c, "Count", "uses"), "count.go:4: return Count(n - 1)", "count.go:7: var counter = Count")
	equal(t, "calls", references(c, "Count", "calls"), "count.go:4: return Count(n - 1)")
	equal(t, "types", references(c, "Shape", "implementations"), "square.go:3: type Square struct{ side int }")
	equal(t, "methods", references(c, "Shape.Area", "implementations"), "square.go:6: func (q Square) Area() int")
	gatetest.Contains(t, string(c.Do("memory_explain", args{"node": "Shape"})), `"overriddenBy":["square.go#Square"]`)

	u.Write(files{"lost.go": "package m\n\nvar _ = undeclared().Area()\n"})
	got := gatetest.Call[answer](c, "memory_references", args{"node": "Square.Area"})
	if got.Total != 0 || strings.Count(got.Possible, "Area()") != 3 || len(got.Notes) < 2 {
		t.Errorf("what is only possible must stand apart: %+v", got)
	}
	second := gatetest.Call[answer](c, "memory_references", args{"node": "Shape.Area", "limit": 1, "offset": 1})
	if second.Total != 2 || second.Truncated || !strings.HasPrefix(second.Text, "shape.go:8:") {
		t.Errorf("got %+v", second)
	}
	c.Refuses("INVALID_ARGUMENT", "memory_references", args{"node": "shape.go", "kind": "calls"})
}

func TestAnswersInEveryLanguage(t *testing.T) {
	if !languages.Complete {
		t.Skip("these languages need cgo")
	}
	// In each, Disk derives from Store, Fast from Disk, and run calls help on two lines.
	sources := files{
		"ts/a.ts":       "export interface Store { get(): string }\nexport class Disk implements Store { get() { return '' } }\nclass Fast extends Disk {}\nclass Box extends Array<Store> {}\nfunction help(\n  n?: number,\n): { n: number } {\n  return { n: 1 }\n}\nfunction run() {\n  help()\n  help()\n  return help\n}\n",
		"py/a.py":       "class Store: pass\nclass Disk(Store): pass\nclass Fast(Disk): pass\n@decorated\ndef help(\n    n: int = 0,\n) -> dict[str, int]:\n    pass\ndef run():\n    help()\n    help()\n    return help\n",
		"java/A.java":   "package j;\ninterface Store {}\nclass Disk implements Store {}\nclass Fast extends Disk {}\nclass A {\n  @Deprecated\n  static void help() { return; }\n  void run() {\n    help();\n    help();\n  }\n}\n",
		"kt/a.kt":       "package k\n\ninterface Store\n\nopen class Disk : Store\n\nclass Fast : Disk()\n\nfun help() {\n}\n\nfun run() {\n  help()\n  help()\n}\n",
		"cs/A.cs":       "namespace N;\ninterface Store {}\nclass Disk : Store {}\nclass Fast : Disk {}\nclass A\n{\n  static void help()\n  {\n  }\n  void run()\n  {\n    help();\n    help();\n  }\n}\n",
		"cpp/a.cpp":     "struct Store {};\nstruct Disk : Store {};\nstruct Fast : Disk {};\nvoid help() {}\nvoid run() {\n  help();\n  help();\n}\n",
		"php/a.php":     "<?php\ninterface Store {}\nclass Disk implements Store {}\nclass Fast extends Disk {}\nfunction help(): void {}\nfunction run() {\n  help();\n  help();\n}\n",
		"rb/a.rb":       "module Store\nend\nclass Disk\n  include Store\nend\nclass Fast < Disk\n  def help\n  end\n  def run\n    help\n    help\n  end\nend\n",
		"rs/Cargo.toml": "[package]\nname = \"r\"\n",
		"rs/src/lib.rs": "trait Store {}\nstruct Disk;\nstruct Fast;\nimpl Store for Disk {}\nimpl Store for Fast {}\nfn help() -> u8 { 1 }\nfn run() {\n  help();\n  help();\n}\n",
	}
	_, c := connect(t, sources)
	for file, signature := range map[string]string{
		"ts/a.ts": "function help(n?: number): { n: number }", "py/a.py": "def help(n: int = 0) -> dict[str, int]", "java/A.java": "static void help()",
		"kt/a.kt": "fun help()", "cs/A.cs": "static void help()", "cpp/a.cpp": "void help()", "php/a.php": "function help(): void",
		"rb/a.rb": "def help", "rs/src/lib.rs": "fn help() -> u8",
	} {
		derived := references(c, file+"#Store", "implementations")
		if len(derived) != 2 || !strings.Contains(derived[0], "Disk") || !strings.Contains(derived[1], "Fast") {
			t.Errorf("implementations in %s: %q", file, derived)
		}
		if calls := references(c, file+"#help", "calls"); len(calls) != 2 {
			t.Errorf("calls in %s: %q", file, calls)
		}
		gatetest.Contains(t, read(c, file).Text, " "+signature+"\n")
	}
}

func TestCallsAreToldFromOtherUses(t *testing.T) {
	if !languages.Complete {
		t.Skip("these languages need cgo")
	}
	_, c := connect(t, files{
		"a.ts": "export function sum(a: number) { return a }\nexport default function main() {}\n",
		"b.ts": "import go, { sum as add } from './a'\nexport const x = [1].map(add)\nexport const y = add(1)\nadd.call(null, 1)\nconsole.log(go)\nexport const z = go()\n",
		"k.kt": "infix fun Int.and2(o: Int) = o\n\nfun t() = 1 and2 2\n\nval f = Int::and2\n",
		"p.py": "class A:\n    @property\n    def v(self): pass\n    @v.setter\n    def v(self, x): pass\n",
	})
	equal(t, "an alias", references(c, "sum", "calls"), "b.ts:3: export const y = add(1)", "b.ts:4: add.call(null, 1)")
	equal(t, "a default export", references(c, "main", "calls"), "b.ts:6: export const z = go()")
	equal(t, "infix", references(c, "and2", "calls"), "k.kt:3: fun t() = 1 and2 2")
	equal(t, "a setter", references(c, "A.v", "calls"))
	gatetest.Contains(t, string(c.Do("memory_references", args{"node": "sum", "kind": "calls"})), "not judged")
}

func TestANotebookIsQuotedAsItWasTyped(t *testing.T) {
	if !languages.Complete {
		t.Skip("Python needs cgo")
	}
	_, c := connect(t, files{"n.ipynb": `{"nbformat": 4, "cells": [{"cell_type": "code", "source": [
		"def plot(x):\n",
		"    return \"a\"\n",
		"plot(1)"
	]}]}`})
	equal(t, "read", []string{read(c, "n.ipynb").Text, read(c, "plot").Text}, "2: def plot(x)", "n.ipynb:2-3\ndef plot(x):\n    return \"a\"")
	equal(t, "calls", references(c, "plot", "calls"), "n.ipynb:4: plot(1)")
}

func TestQuestionsInWords(t *testing.T) {
	u, c := connect(t, shapes)
	u.Write(files{"shape_test.go": "package m\n\nfunc TestTwice() { Twice(nil) }\n", "key.go": "package m\n\n// Set max_side.\nvar key = \"max_side\"\n"})
	for question, want := range map[string]string{
		"Who implements Shape?":                               `"text":"type Square struct{ side int }"`,
		"which types implement the interface `Shape`":         `"text":"type Square struct{ side int }"`,
		"Show me the body of Twice":                           `return a + s.Area()`,
		"outline of field.go":                                 `5: func (Field) Area() string"`,
		"Why is the function Twice like this?":                u.Base[:12],
		"What breaks if the signature of Shape.Area changes?": `"text":"return a + s.Area()"`,
		"Which tests should I run after editing Twice?":       `go test . -run '^(TestTwice)$'`,
		`Where is the string "north"?`:                        `"path":"field.go"`,
		"where is the key max_side":                           `"statements":[{"citation":{"line":4`,
		"Find all references to m.Twice":                      `"text":"func TestTwice() { Twice(nil) }"`,
		"What is in field.go?":                                `5: func (Field) Area() string"`,
		"What usually changes with field.go?":                 `No file usually changes with field.go`,
		"where is max_side?":                                  `"statements":[{"citation":{"line":4`,
	} {
		gatetest.Contains(t, string(c.Do("memory_query", args{"question": question})), want)
	}
}

func TestExactWordsComeFirst(t *testing.T) {
	content := files{"z.txt": "So: no paper left\n", "z.go": "package m\n\n// It says: No paper left in printer.\nvar err = \"no paper left in printer\"\n\nvar key = \"paper_left\"\n"}
	for i := range 25 {
		content[fmt.Sprint("paper_left", i, ".go")] = fmt.Sprintf("package m\n\n// Printer paper; left: no.\nfunc paperLeftInPrinter%d() {}\n", i)
	}
	u, _ := connect(t, content)
	const message = "z.go:4: var err = \"no paper left in printer\"\nz.go:3: // It says: No paper left in printer.\n"
	for query, want := range map[string]string{
		"no paper left in printer": message,
		`"paper left in"`:          message,
		"So: no paper":             "z.txt:1: So: no paper left\npaper_left",
		"paper_left":               "z.go:6: var key = \"paper_left\"\n",
	} {
		if got := u.Gate("search", query) + "\n"; !strings.HasPrefix(got, want) {
			t.Errorf("%s:\n%s", query, got)
		}
	}
	gatetest.Contains(t, u.Gate("search", `"printer left"`), "No line has exactly those words")
	gatetest.Lacks(t, u.Gate("search", "printer"), "text +")
	gatetest.Contains(t, u.Gate("search", "--explain", "printer"), "text +")
}

func TestAnswersForPeople(t *testing.T) {
	u, _ := connect(t, shapes)
	gatetest.Contains(t, u.Gate("read", "Square.Area"), "func (q Square) Area() int {\n\treturn")
	gatetest.Contains(t, u.Gate("references", "Square.Area"), "No uses of square.go#Square.Area", "Possible\nshape.go:7: a := s.Area()")
	gatetest.Contains(t, u.Gate("history", "Twice"), u.Base[:12])
}

func TestUsesOfAnOverrideAndMembersElsewhereArePossible(t *testing.T) {
	if !languages.Complete {
		t.Skip("C++ needs cgo")
	}
	_, c := connect(t, files{
		"job.h":   "struct Job { virtual void run(); };\nstruct Copy : Job { void run() override {} };\n",
		"job.cc":  "#include \"job.h\"\nvoid Job::run() {}\n",
		"main.cc": "#include \"job.h\"\nvoid start(Copy c) { c.run(); }\n",
	})
	for node, want := range map[string]string{"job.h#Job": "job.cc:2", "job.cc#Job.run": "main.cc:2"} {
		gatetest.Contains(t, gatetest.Call[answer](c, "memory_references", args{"node": node}).Possible, want)
	}
}

func TestEveryPossibleUseCanBeListed(t *testing.T) {
	unknown := "package m\n\nimport \"x.org/other\"\n\nfunc _() {\n" + strings.Repeat("\tother.Wrap(Box{}).Open()\n", 12) + "}\n"
	_, c := connect(t, files{
		"go.mod": "module m\n", "a.go": unknown, "b.go": unknown,
		"box.go":    "package m\n\ntype Box struct{}\n\nfunc (Box) Open() {}\n\nfunc Lost() {}\n",
		"broken.go": "package m\n\n// Lost is named here.\nvar text = `\n\nfunc After() { Lost() }\n",
	})
	few := gatetest.Call[answer](c, "memory_references", args{"node": "Box.Open"})
	gatetest.Contains(t, fmt.Sprint(few.Possible, few.Notes), "a.go:6: ", "b.go:6: ", "10 of 24 lines", "above 100")
	all := gatetest.Call[answer](c, "memory_references", args{"node": "Box.Open", "limit": 101})
	if got := strings.Count(all.Possible, "Open()"); got != 24 {
		t.Errorf("%d possible uses, and %q", got, all.Notes)
	}
	if got := gatetest.Call[answer](c, "memory_references", args{"node": "Lost"}); got.Possible != "broken.go:6: func After() { Lost() }" {
		t.Errorf("in a file with syntax errors: %+v", got)
	}
	gatetest.Contains(t, fmt.Sprint(impact(c, args{"query": "Lost"}).Reasons), "not resolved: broken.go:6")
}

func TestLongReferencesStopWhereClientsWouldCutThem(t *testing.T) {
	_, c := connect(t, files{
		strings.Repeat("long", 50) + ".go": "package m\n\nfunc Say(string) {\n" +
			strings.Repeat("\tSay(\""+strings.Repeat("word ", 40)+"\")\n", 100) + "}\n",
	})
	first := gatetest.Call[answer](c, "memory_references", args{"node": "Say"})
	listed := strings.Count(first.Text, "Say(")
	if len(first.Text) > 30_000 || first.Total != 100 || !strings.Contains(first.Next, fmt.Sprint(listed)) {
		t.Errorf("%d of %d lines in %d bytes, and then %q", listed, first.Total, len(first.Text), first.Next)
	}
}
