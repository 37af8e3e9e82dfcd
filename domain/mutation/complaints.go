package mutation

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"gate/domain/text"
)

// Whether a fault fits its types is not known before it is compiled. So what a compiler refuses is taken out.

// A placement is where a fault or a whole site lies in the instrumented file.
type placement struct {
	start, end int
	faults     []*Fault
}

// A complaint is the place of a compiler's error in an instrumented file.
type complaint struct {
	file       *File
	start, end int // the whole line, if it gives no column
}

// errorPlace matches a.go:7:2, A.java:7:, A.java:[7,2] and A.cs(7,2).
var errorPlace = text.Pattern(`([^\s:(\[]+\.\w+)(?::\[?|\()(\d+)(?:[:,](\d+))?`)

// Withdraw takes out the faults at which a build's output points, and reports whether there was anything left to
// take. If it points at none, the files that it names lose all their faults, and the next time their probes.
func (c *Change) Withdraw(output []string) (changed bool) {
	complaints := c.complaints(output)
	for _, at := range complaints {
		// An inner placement is noted before those around it.
		i := slices.IndexFunc(at.file.placed, func(p placement) bool {
			return p.start <= at.end && at.start <= p.end && len(p.faults) > 0
		})
		if i >= 0 {
			for _, fault := range at.file.placed[i].faults {
				fault.unbuilt, changed = true, true
			}
		}
	}
	for _, state := range []build{withoutFaults, unbuilt} {
		if changed {
			break
		}
		for _, at := range complaints {
			if at.file.build < state {
				at.file.build, changed = state, true
			}
		}
	}
	return changed
}

func (c *Change) complaints(output []string) (all []complaint) {
	isAside := false
	for _, line := range output {
		// Rust gives the place on the line after the error.
		if !strings.HasPrefix(strings.TrimSpace(line), "-->") {
			isAside = strings.Contains(line, "warning") && !strings.Contains(line, "error") ||
				strings.Contains(line, "note:") || strings.HasPrefix(line, "help:") || strings.HasPrefix(line, "w: ")
		}
		match := errorPlace().FindStringSubmatch(line)
		if match == nil || isAside {
			continue
		}
		name := path.Clean(strings.ReplaceAll(match[1], `\`, "/"))
		for strings.HasPrefix(name, "../") {
			name = name[len("../"):]
		}
		number, _ := strconv.Atoi(match[2]) // one that is too large is no line
		column, _ := strconv.Atoi(match[3])
		for _, f := range c.Files {
			isNamed := strings.HasSuffix("/"+name, "/"+f.Path) || strings.HasSuffix(f.Path, "/"+name)
			if isNamed && f.outline.switches != nil && !f.outline.switches.untyped {
				all = append(all, f.locate(number, column)...)
			}
		}
	}
	return all
}

func (f *File) locate(number, column int) []complaint {
	start := 0
	for line := range strings.Lines(f.instrumented) {
		switch number--; {
		case number == 0 && column > 0:
			return []complaint{{f, start + column - 1, start + column - 1}}
		case number == 0:
			return []complaint{{f, start, start + len(line) - 1}}
		}
		start += len(line)
	}
	return nil
}
