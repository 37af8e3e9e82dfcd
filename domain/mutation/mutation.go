// Package mutation finds the changed statements that do something, and small faults to seed into them. It writes
// all of those into the source behind a switch, and turns what runs of the tests showed into tested and untested lines.
//
// As in "Practical Mutation Testing at Scale" (arXiv 2102.11378), only changed lines get faults, each gets few, and
// none goes where nobody would write a test.
package mutation

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"gate/domain/exclude"
)

// A Version is a changed file of code. Old or New is empty if there is none.
type Version struct{ Path, Old, New string }

// A Change is the new statements of some files.
type Change struct {
	Files []*File
	// beyond says that it may also behave otherwise through what is no site: data, a declaration, or a removal.
	beyond bool
}

// A File is the new version of a file that has new statements.
type File struct {
	Path  string
	Sites []*Site // in the order of the source, the outer ones first

	outline *outline
	build   build
	// notesLoading has it report site 1 once it is loaded, in a language that runs a file from top to bottom.
	notesLoading bool
	// As it was last written, and where its faults are in that.
	instrumented string
	placed       []placement
}

// A build is how much of a file's switches a compiler has taken.
type build int

const (
	withFaults build = iota
	withoutFaults
	unbuilt
)

// A Site is a new statement, or the head of one that has a body.
type Site struct {
	ID     int // from 1
	Faults []*Fault

	*statement
	changed []int // its lines that are new
	// entry is the start of its function, in a language whose only fault is to leave at once.
	entry *Site
}

// A Fault is one way to make a statement wrong.
type Fault struct {
	ID int // from 1
	// Key is the same for as long as the fault's function is, wherever that moves in its file.
	Key string

	line   int    // 0 for one that undoes the whole statement
	text   string // what stands in for the statement's carrier
	change string // for a person
	// emptiesName says that the next use of a name will likely crash, whatever a test asserts.
	emptiesName bool
	// unbuilt says that it does not compile, so it is no fault.
	unbuilt bool
}

// An outline is what was read of one version of a file.
type outline struct {
	source   string
	switches *switches // nil if it could not be parsed
	// The offsets at which code can be put ahead of the file's own, and after it.
	prelude, epilogue int
	statements        []*statement
	parts             []*Part
	declared          map[string]names // what each function gives a name to, and under "" the rest of the file
}

// A Part is a function with all that is nested in it, or else a declaration, which has no name.
type Part struct {
	Name   string
	Digest string // of its text
	Line   int

	start int
}

func (p *Part) name() string {
	if p == nil {
		return ""
	}
	return p.Name
}

// A statement is what one switch stands before.
type statement struct {
	function *Part    // nil at the top of the file
	tokens   []string // its own, without those of nested statements
	lines    []int    // that have one of those, other than punctuation
	nesting  string   // the branches and loops around it, as in " loop else"

	form       form // none for what only helps to line up two versions
	start, end int  // of its carrier: the part of which each fault has a copy
	depth      int  // of the Rust modules around it
	isEntry    bool
	faults     func() []*Fault
}

// Bounds on the faults of one statement.
const (
	maxPerLine = 4 // beside the one that undoes it
	maxPerSite = 12
)

// Find returns the new statements of a change. Code that was only moved, renamed or laid out anew is not new.
func Find(versions []Version) *Change {
	var pairs []pair
	for _, v := range versions {
		// By its old version, so that a new comment cannot take a file out.
		if !exclude.IsForeign(v.Path, cmp.Or(v.Old, v.New)) {
			pairs = append(pairs, pair{path: v.Path, old: read(v.Path, v.Old), new: read(v.Path, v.New)})
		}
	}
	change, sites, faults := &Change{}, 0, 0
	news, removes := newStatements(pairs)
	change.beyond = removes || len(pairs) < len(versions) || slices.ContainsFunc(pairs, pair.isBeyondSites)
	for i, fresh := range news {
		file := &File{Path: pairs[i].path, outline: pairs[i].new, Sites: pairs[i].sites(fresh)}
		for _, site := range file.Sites {
			sites++
			site.ID = sites
			for _, fault := range site.Faults {
				faults++
				fault.ID, fault.Key = faults, file.key(site, fault)
			}
		}
		if len(file.Sites) > 0 {
			change.Files = append(change.Files, file)
		}
	}
	return change
}

// Probes returns a change with no faults, which reaches some site whenever any code of some files runs.
func Probes(versions []Version) *Change {
	change := &Change{}
	for _, v := range versions {
		o := read(v.Path, v.New)
		if o.switches == nil || exclude.IsForeign(v.Path, v.New) {
			continue
		}
		file := &File{Path: v.Path, outline: o, build: withoutFaults, notesLoading: o.switches.untyped}
		for _, s := range o.statements {
			if s.form != noForm && !s.isEntry {
				file.Sites = append(file.Sites, &Site{ID: 1, statement: s})
			}
		}
		if len(file.Sites) > 0 || file.notesLoading {
			change.Files = append(change.Files, file)
		}
	}
	return change
}

// OnlySites reports whether a test must reach a site to see the change.
func (c *Change) OnlySites() bool { return len(c.Files) > 0 && !c.beyond }

// IsCompiled reports whether a compiler has to take the switches of some file.
func (c *Change) IsCompiled() bool {
	return slices.ContainsFunc(c.Files, func(f *File) bool { return !f.outline.switches.untyped })
}

// ChangedParts returns those that only the new version of a file has, and those that only the old has.
func ChangedParts(v Version) (added, removed []Part) {
	old, now := read(v.Path, v.Old), read(v.Path, v.New)
	return now.partsBeyond(old), old.partsBeyond(now)
}

func (o *outline) partsBeyond(other *outline) (parts []Part) {
	has := map[string]bool{}
	for _, part := range other.parts {
		has[part.Digest] = true
	}
	for _, part := range o.parts {
		if !has[part.Digest] {
			parts = append(parts, *part)
		}
	}
	return parts
}

// isBeyondSites reports whether a file is neither code nor prose, or has an edited declaration.
func (p pair) isBeyondSites() bool {
	if p.old.switches == nil && p.new.switches == nil {
		return !slices.Contains([]string{".md", ".rst", ".adoc"}, path.Ext(p.path)) && p.old.source != p.new.source
	}
	return slices.ContainsFunc(p.old.partsBeyond(p.new), func(part Part) bool { return part.Name == "" })
}

// sites gives each new statement its new lines, and the faults that lie on those.
func (p pair) sites(fresh map[*statement]bool) (sites []*Site) {
	had := map[string]bool{}
	for line := range strings.Lines(p.old.source) {
		had[strings.TrimSpace(line)] = true
	}
	lines := strings.Split(p.new.source, "\n")
	entries := map[*Part]*Site{}
	for _, s := range p.new.statements {
		if s.isEntry {
			entries[s.function] = &Site{statement: s}
		}
		if !fresh[s] || s.form == noForm || s.isEntry || len(s.lines) == 0 {
			continue
		}
		site := &Site{statement: s, entry: entries[s.function]}
		site.changed = slices.DeleteFunc(slices.Clone(s.lines), func(line int) bool {
			return had[strings.TrimSpace(lines[line-1])]
		})
		if len(site.changed) == 0 {
			site.changed = s.lines[:1]
		}
		site.Faults = few(s.faults(), site.changed)
		if entry := site.entry; entry != nil && !slices.Contains(sites, entry) {
			entry.Faults, sites = entry.faults(), append(sites, entry)
		}
		sites = append(sites, site)
	}
	return sites
}

func few(all []*Fault, lines []int) (kept []*Fault) {
	onLine := map[int]int{}
	for _, fault := range all {
		onLine[fault.line]++
		wanted := fault.line == 0 || slices.Contains(lines, fault.line) && onLine[fault.line] <= maxPerLine
		if wanted && len(kept) < maxPerSite {
			kept = append(kept, fault)
		}
	}
	return kept
}

func (f *File) key(site *Site, fault *Fault) string {
	if site.function == nil {
		return digest(f.Path, f.outline.source, fmt.Sprint(site.start), fault.text)
	}
	return digest(f.Path, site.function.Digest, fmt.Sprint(site.start-site.function.start), fault.text)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// A Trial is a fault to try, with the site that a test must reach for it to matter.
type Trial struct {
	Fault int    `json:"fault"`
	Site  int    `json:"site"`
	Key   string `json:"-"`
}

// Trials lists the faults in the order in which a budget is best spent: the first of each statement before any
// second one, and the first statement of each function before any second one.
func (c *Change) Trials() []Trial {
	type ranked struct {
		Trial
		ofSite, ofFunction int
	}
	var all []ranked
	for _, file := range c.Files {
		before := map[*Part]int{}
		for _, site := range file.Sites {
			for i, fault := range file.live(site) {
				all = append(all, ranked{Trial{fault.ID, site.ID, fault.Key}, i, before[site.function]})
			}
			before[site.function]++
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Or(a.ofSite-b.ofSite, a.ofFunction-b.ofFunction) })
	trials := make([]Trial, len(all))
	for i, r := range all {
		trials[i] = r.Trial
	}
	return trials
}

// live returns the faults of a site that are not known to break the build.
func (f *File) live(site *Site) []*Fault {
	return slices.DeleteFunc(slices.Clone(site.Faults), func(fault *Fault) bool { return fault.unbuilt || f.build != withFaults })
}

// Sites lists the ids of all sites.
func (c *Change) Sites() (ids []int) {
	for _, file := range c.Files {
		for _, site := range file.Sites {
			ids = append(ids, site.ID)
		}
	}
	return ids
}
