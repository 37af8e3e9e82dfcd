package mutation

import (
	"cmp"
	"embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A form is the way in which a switch is put around a piece of code.
type form int

const (
	noForm form = iota
	asStatement
	asValue
	asBinding // a statement that declares names, and so cannot go into a branch
	asProbe   // a statement that takes no fault
)

// The switches of a language are patterns, in which {on} asks the switch, {fault} is the faulty copy, {code} is what
// was there, and {line} begins a line at the same depth.
type switches struct {
	faults map[form]string
	// A probe only notes that its code is reached.
	probe, valueProbe string
	// call asks the switch named {name} whether the fault {fault} is on, and tells it that {site} is reached.
	call string
	// prelude goes ahead of the code, and the file named runtime after it. They get the {folder} of the run.
	prelude, runtime string
	// untyped says that no compiler refuses a fault, and coarse that a statement has none of its own.
	untyped, coarse bool
}

// Each runtime does the same. The file "fault" in the folder has the number of the fault that is on, or 0. With none
// on, it appends "@gate SITE" to the file "journal" when a site is reached, and again whenever anybody else has
// written there since, such as a runner that names its next test. After many times it writes "@gate SITE always"
// and stops looking. (Those for runners that name no test write each site once.) With a fault on, it writes
// "@gate 0" once, to show that the fault took effect. Without the folder it does nothing, since a command may have
// installed the code for good.
//
//go:embed switches
var runtimes embed.FS

// The files in the folder of a run.
const (
	FaultFile   = "fault"
	JournalFile = "journal"
)

// Instrument returns the file with a switch at each site. The folder's path has forward slashes.
func (f *File) Instrument(folder string) string {
	o := f.outline
	if f.placed, f.instrumented = nil, o.source; f.build == unbuilt {
		return o.source
	}
	w := writer{File: f, name: "gate_" + digest(f.Path)[:8]}
	fill := strings.NewReplacer("{name}", w.name, "{folder}", strconv.Quote(folder)).Replace
	runtime, _ := runtimes.ReadFile(path.Join("switches", o.switches.runtime)) // the tests read each
	prelude, epilogue := fill(o.switches.prelude), "\n"+fill(string(runtime))
	if before, after, inPrelude := strings.Cut(prelude, "{runtime}"); inPrelude {
		prelude, epilogue = before+strconv.Quote(epilogue)+after, ""
	}
	if f.notesLoading {
		epilogue += "\n" + w.call(1, 0, 0) + ";\n"
	}
	w.copyTo(o.prelude)
	w.WriteString(prelude)
	sites := slices.Clone(f.Sites)
	slices.SortStableFunc(sites, func(a, b *Site) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	w.sites(sites, o.epilogue)
	f.instrumented = w.String() + epilogue + o.source[o.epilogue:]
	return f.instrumented
}

type writer struct {
	*File
	strings.Builder
	name   string
	copied int // how much of the source has been written
}

func (w *writer) copyTo(offset int) {
	w.WriteString(w.outline.source[w.copied:offset])
	w.copied = offset
}

// sites writes the source up to an offset with the sites that lie there, and returns the others.
func (w *writer) sites(sites []*Site, end int) []*Site {
	for len(sites) > 0 && sites[0].start < end {
		site, rest := sites[0], sites[1:]
		w.copyTo(site.start)
		start, faults := w.Len(), w.live(site)
		w.site(site, faults, 0, func() { rest = w.sites(rest, site.end) })
		w.placed, sites = append(w.placed, placement{start, w.Len(), faults}), rest
	}
	w.copyTo(end)
	return sites
}

// call returns the code that asks the file's switch.
func (w *writer) call(site, fault, depth int) string {
	return strings.NewReplacer("{name}", w.name, "{site}", fmt.Sprint(site), "{fault}", fmt.Sprint(fault),
		"{up}", strings.Repeat("super::", depth)).Replace(w.outline.switches.call)
}

// site writes the switch of one fault, around those of the later ones and the code.
func (w *writer) site(site *Site, faults []*Fault, level int, code func()) {
	s, fault, reached := w.outline.switches, &Fault{}, site.ID
	pattern := s.probe
	switch {
	case level < len(faults):
		pattern, fault = s.faults[site.form], faults[level]
	case level > 0:
		code()
		return
	case site.form == asValue:
		pattern = s.valueProbe
	}
	if level > 0 {
		reached = 0 // the first switch has said so
	}
	call := w.call(reached, fault.ID, site.depth)
	ahead := strings.TrimPrefix(w.outline.source[:site.start], "\ufeff")
	indent := ahead[strings.LastIndexByte(ahead, '\n')+1:] + strings.Repeat(" ", level)
	write := func(part string) {
		part = strings.NewReplacer("{on}", call, "{line}", "\n"+indent).Replace(part)
		before, after, hasFault := strings.Cut(part, "{fault}")
		if w.WriteString(before); hasFault {
			w.placed = append(w.placed, placement{w.Len(), w.Len() + len(fault.text), []*Fault{fault}})
			w.WriteString(fault.text + after)
		}
	}
	before, after, _ := strings.Cut(pattern, "{code}")
	write(before)
	w.site(site, faults, level+1, code)
	write(after)
}
