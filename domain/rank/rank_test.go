package rank

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gate/domain/source"
)

// A repository is a source in memory. A line "def name" declares a function that lasts until the next.
type repository struct {
	files      map[string]string
	commits    []Commit
	neighbours map[string][]string
}

func (r repository) paths() []string { return slices.Sorted(maps.Keys(r.files)) }

func (r repository) document(file int) Document {
	d := Document{Content: []byte(r.files[r.paths()[file]])}
	for i, line := range strings.Split(string(d.Content), "\n") {
		if name, ok := strings.CutPrefix(line, "def "); ok {
			d.Decls = append(d.Decls, source.Decl{Name: name, Kind: source.Function, Line: int32(i + 1)})
		}
		if len(d.Decls) > 0 {
			d.Decls[len(d.Decls)-1].EndLine = int32(i + 1)
		}
	}
	return d
}

func (r repository) Postings(term string) (postings []Posting) {
	for file := range len(r.files) {
		if count := counted(new(Counter), r.document(file))[term]; count > 0 {
			postings = append(postings, Posting{file, count})
		}
	}
	return postings
}

func (r repository) Read(files []int) (documents []Document, _ error) {
	for _, file := range files {
		documents = append(documents, r.document(file))
	}
	return documents, nil
}

func (r repository) Neighbours(file int) []string { return r.neighbours[r.paths()[file]] }

func (r repository) rank(t *testing.T, request Request) Ranking {
	t.Helper()
	var files []File
	for _, path := range r.paths() {
		files = append(files, File{path, len(r.files[path])})
	}
	request.Limit = Candidates
	ranking, err := NewCorpus(files, r.commits).Rank(r, request)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

type files = map[string]string

// In each case the order of the paths would put another file before z.
func TestEachSignalDecides(t *testing.T) {
	for _, c := range []struct {
		signal Signal
		query  string
		repository
	}{
		{ByQuote, "tidy the tax code in z/tax.py", repository{files: files{"a/tax.py": "tax", "z/tax.py": "tax"}}},
		{ByQuote, "tidy shop.z.tax", repository{files: files{"shop/a/tax.py": "tax", "shop/z/tax.py": "tax"}}},
		{ByQuote, `File "/srv/app/z/tax.py", line 3`, repository{files: files{"a/tax.py": "tax", "z/tax.py": "tax"}}},
		{ByName, "addTax", repository{files: files{"add_tax.py": "addTax addTax", "z.py": "def addTax"}}},
		{ByPath, "round tax", repository{files: files{"a/x.py": "round", "z/tax/x.py": "round"}}},
		{ByPath, "fix(tax): round", repository{files: files{"round/x.py": "round tax", "z/tax/x.py": "round tax"}}},
		{ByText, "rounded taxes", repository{files: files{"a.py": "tax", "z.py": "tax\nrounding"}}},
		{ByHistory, "tax for export", repository{
			files:   files{"a.py": "tax", "z.py": "tax"},
			commits: []Commit{NewCommit("Tidy", []string{"a.py"}), NewCommit("Handle exports", []string{"z.py", "gone.py"})},
		}},
		{ByPassage, "round tax", repository{files: files{"a.py": "def f\nround\ndef g\ntax", "z.py": "def f\ndef g\nround\ntax"}}},
		{ByLine, "round tax", repository{files: files{"a.py": "round\ntax", "z.py": "round tax"}}},
	} {
		best := c.rank(t, Request{Text: c.query}).Hits[0]
		if !strings.Contains(best.Path, "z") || !best.has(c.signal) {
			t.Errorf("%s: %q found %s first, for %v", c.signal, c.query, best.Path, best.Reasons)
		}
		sum := 0.0
		for _, reason := range best.Reasons {
			sum += reason.Score
		}
		if math.Abs(sum-best.Score) > 0.05 {
			t.Errorf("%s: %v do not add up to %v", c.signal, best.Reasons, best.Score)
		}
	}
}

func paths(ranking Ranking) (found []string) {
	for _, hit := range ranking.Hits {
		found = append(found, hit.Path)
	}
	return found
}

func TestNeighboursOfTheBestRise(t *testing.T) {
	r := repository{
		files:      files{"tax.py": "round tax", "a.py": "round", "z.py": "round", "unrelated.py": "rain"},
		neighbours: map[string][]string{"tax.py": {"z.py", "unrelated.py"}},
	}
	if got := paths(r.rank(t, Request{Text: "round tax"})); !slices.Equal(got, []string{"tax.py", "z.py", "a.py"}) {
		t.Errorf("got %q", got)
	}
}

func TestSourceComesFirstUnlessAnotherFileIsNamed(t *testing.T) {
	r := repository{files: files{"README.md": "tax", "a.json": "tax", "a.pb.go": "tax", "a_test.go": "tax", "examples/a.go": "tax", "vendor/a.go": "tax", "z.go": "tax"}}
	for query, want := range map[string]string{"change tax": "z.go", "explain tax in readme.md": "README.md", "a_test.go": "a_test.go"} {
		if got := paths(r.rank(t, Request{Text: query})); got[0] != want {
			t.Errorf("%q found %q, want %s first", query, got, want)
		}
	}
}

func TestPinnedFilesComeFirst(t *testing.T) {
	r := repository{files: files{"tax.py": "tax", "rain.py": "rain", "snow.py": ""}}
	ranking := r.rank(t, Request{Text: "tax rebate", Pinned: func(path string) bool { return path == "snow.py" }})
	if got := paths(ranking); !slices.Equal(got, []string{"snow.py", "tax.py"}) || !slices.Equal(ranking.Missing, []string{"rebate"}) {
		t.Errorf("got %q, and %q missing", got, ranking.Missing)
	}
}

func TestPassagesFollowDeclarations(t *testing.T) {
	decls := []source.Decl{
		{Name: "Cart", Kind: source.Class, DocLine: 3, Line: 4, EndLine: 20},
		{Name: "Cart.items", Kind: source.Field, DocLine: 5, Line: 5, EndLine: 5},
		{Name: "Cart.total", Kind: source.Method, DocLine: 7, Line: 9, EndLine: 19},
		{Name: "beyond", Kind: source.Function, DocLine: 90, Line: 90, EndLine: 95},
	}
	var got [][2]int
	for _, p := range cut(60, decls) {
		got = append(got, [2]int{p.Start, p.End})
	}
	if want := [][2]int{{1, 2}, {3, 6}, {7, 19}, {20, 49}, {50, 60}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParseQuestion(t *testing.T) {
	for text, want := range map[string]Question{
		"Who calls total?":                  {Subject: "total", Users: true, Calls: true},
		"where is Cart.total used":          {Subject: "Cart.total", Users: true},
		"What does pay call?":               {Subject: "pay", Uses: true},
		"which tests cover pay":             {Subject: "pay", Tests: true},
		"How does the rounding of tax work": {Subject: "rounding tax"},
		"show me the callers of total":      {Subject: "total", Users: true, Calls: true},
		"which classes extend Store?":       {Subject: "Store", Implementations: true},
		"when was the file a.py changed":    {Subject: "a.py", History: true},
		"where is the key max_age set":      {Subject: "key max_age set", Phrase: "max_age"},
		"what's in the user's cart":         {Subject: "what's user's cart"},
		"where is the body parsed":          {Subject: "body parsed"},
		"what overrides the log level":      {Subject: "overrides log level"},
		"购物车在哪里？":                           {Subject: "购物车在哪里"},
		"what changes along with a.py":      {Subject: "a.py", Companions: true},
		"what is in stock":                  {Subject: "stock"},
		"what is this":                      {Subject: "what is this"},
	} {
		if got := ParseQuestion(text); got != want {
			t.Errorf("%q is %+v, want %+v", text, got, want)
		}
	}
}

func TestCreatedIsTheNounAfterTheVerb(t *testing.T) {
	for goal, want := range map[string]string{
		"add a middleware, exported like the others":  "middleware",
		"feat: Add rate-limiting middleware":          "middleware",
		"add a Caddyfile option for the proxy module": "option",
		"Create a new adapter that logs\nadd more":    "adapter",
		"fix the address parser":                      "",
	} {
		if got := created(goal); got != string(term(nil, []byte(want))) {
			t.Errorf("%q adds %q, want %q", goal, got, want)
		}
	}
}

func TestASymbolIsFoundByItsNameSignatureAndComment(t *testing.T) {
	r := repository{files: files{"text.py": `def human_readable_list
    """Joins words."""
def gunzip_bytes
    size = human = readable = 1
def shorten
    """Gives a size in bytes
    in a human readable form."""
    return 1`}}
	results := Results(r.rank(t, Request{Text: "human readable byte size"}).Hits, false, 3)
	if len(results) != 3 || results[0].ID != "text.py#shorten" || results[1].ID != "text.py#human_readable_list" {
		t.Errorf("got %+v", results)
	}
}
