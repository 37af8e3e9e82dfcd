package verdict

import (
	"slices"
	"strconv"
	"strings"

	"gate/domain/script"
	"gate/domain/text"
)

// A finding is one complaint in a check's output.
type finding struct {
	text    string // as it is shown
	path    string
	line    int // 0 if it names none
	message string
}

var (
	// inLine matches the usual places: "a.go:3:1:", "a.ts(3,1)", "a.java:[3,1]", "a.py",
	// line 3 and GitHub's "file=a.py,line=3".
	inLine = text.Pattern(
		`((?:[\w.@+-]*[/\\])*[\w.@+-]+\.[A-Za-z]\w*|\b[A-Z]\w*file)(?::\[?|\(|"?,? line |,line=)(\d+)(?:[:,]\d+)*`)
	// underHeading matches a place in the file that an earlier line has named, as ESLint and PHPStan print it.
	underHeading = text.Pattern(`^\s+(\d+)(?::\d+\s+|\s+\|\s+(?:ERROR|WARNING)\b)`)
	heading      = text.Pattern(`^(?:FILE: )?(\S+\.[A-Za-z]\w*):?$`)
	// failedPart matches the line of a hook or a test that has failed.
	failedPart = text.Pattern(`\.{3}Failed$|^\s*--- FAIL|^FAILED \S|^not ok |^(FAIL|ERROR): `)
	// progress matches what a tool says of its own work, which depends on its caches.
	progress = text.Pattern(`^\s*(Compiling|Checking|Downloading|Downloaded|Installing|Installed|Updating|Blocking|` +
		`Finished|Built|Building|go: downloading|\[INFO\]|\[gate\]|make(\[\d+\])?: )`)
	volatile = text.Pattern(`\b0x[[:xdigit:]]+|\b[[:xdigit:]]{7,}\b|\d+(\.\d+)?(m?s|µs)?|/tmp/\S+`)
)

func printing(output string) Result { return Result{Lines: strings.Split(output, "\n")} }

// placed returns the findings that say where they are.
func placed(lines []string) (found []finding) {
	file, previous := "", ""
	for _, line := range lines {
		if progress().MatchString(line) {
			continue
		}
		if at := inLine().FindStringSubmatchIndex(line); at != nil {
			f := finding{text: strings.TrimSpace(line), path: line[at[2]:at[3]], message: line[at[1]:]}
			f.line, _ = strconv.Atoi(line[at[4]:at[5]]) // it is made of digits
			if strings.HasPrefix(f.text, "--> ") {      // Rust and Ruff put the message above
				f.text, f.message = f.text[len("--> "):]+": "+previous, previous
			}
			found = append(found, f)
		} else if at := underHeading().FindStringSubmatch(line); at != nil && file != "" {
			f := finding{text: file + ":" + strings.TrimSpace(line), path: file, message: line[len(at[0]):]}
			f.line, _ = strconv.Atoi(at[1])
			found = append(found, f)
		} else if named := heading().FindStringSubmatch(line); named != nil {
			file = named[1]
		}
		previous = strings.TrimSpace(line)
	}
	return found
}

func steady(s string) string {
	return strings.Join(strings.Fields(volatile().ReplaceAllString(s, "0")), " ")
}

// keys say what is the same about a finding before and after a change: its message, and the code that it is about.
type keys struct {
	files   []File
	version func(File) string
	lines   map[string][]string // by the path as it was printed; nil for a file that has not changed
}

func (k keys) of(f finding) string {
	path := strings.TrimPrefix(strings.ReplaceAll(f.path, `\`, "/"), "./")
	lines, known := k.lines[path]
	if !known {
		if i := slices.IndexFunc(k.files, func(file File) bool {
			return script.EndsWith(file.Path, path) || strings.HasPrefix(path, "/") && script.EndsWith(path, file.Path)
		}); i >= 0 {
			lines = strings.Split(k.version(k.files[i]), "\n")
		}
		k.lines[path] = lines
	}
	if f.line < 1 || f.line > len(lines) {
		return path + "\n" + steady(f.message)
	}
	// With the code in its place, the path is left out, so that a finding may move to another file.
	return strings.Join(strings.Fields(lines[f.line-1]), " ") + "\n" + steady(f.message)
}

// newFindings returns what a check says now, and did not say before.
// Unless only placed ones are wanted, output that names no place is compared line by line.
func (j *judge) newFindings(before, now Result, onlyPlaced bool) (fresh []string) {
	old := keys{files: j.Files, version: func(f File) string { return f.Old }, lines: map[string][]string{}}
	current := keys{files: j.Files, version: func(f File) string { return f.New }, lines: map[string][]string{}}
	waiting := map[string]int{}
	take := func(key, shown string) {
		if waiting[key]--; waiting[key] < 0 && len(fresh) < maxNewFindings {
			fresh = append(fresh, text.Head(shown, 300))
		}
	}
	was, is := placed(before.Lines), placed(now.Lines)
	for _, f := range was {
		waiting[old.of(f)]++
	}
	for _, f := range is {
		take(current.of(f), f.text)
	}
	if onlyPlaced {
		return fresh
	}
	oldLines, lines := unplaced(before.Lines), unplaced(now.Lines)
	for _, line := range oldLines {
		waiting[steady(line)]++
	}
	// Beside places or tests, other lines are excerpts, names and sums. And sums are worded anew as they shrink.
	everyLine := len(was)+len(is) == 0 && j.Depth == Once && len(lines) >= len(oldLines)
	for _, line := range lines {
		if everyLine || failedPart().MatchString(line) || len(is) == 0 && j.accuses(line) {
			take(steady(line), strings.TrimSpace(line))
		}
	}
	return fresh
}

func unplaced(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return strings.TrimSpace(line) == "" || progress().MatchString(line) || inLine().MatchString(line)
	})
}

// accuses reports whether a line says that a test has failed, or names a changed file as a formatter does.
func (j *judge) accuses(line string) bool {
	if j.Depth > Once {
		return failureWord().MatchString(line)
	}
	return files(j.Files).some(func(f File) bool { return strings.Contains(line, f.Path) })
}
