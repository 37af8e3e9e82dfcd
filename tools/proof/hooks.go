package proof

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gate/domain/script"
	"gate/domain/testreport"
	"gate/domain/text"
	"gate/store/scratch"
	"gate/tools/proof/faults"
)

// A command may reach its test runner through make, npm or a script, so Gate
// cannot add options to it. These hooks reach the runner through the environment.
//
//go:embed hooks
var hookFiles embed.FS

const (
	plantedFile    = "unnoticed"
	pipesFile      = "pipes"
	maxReportBytes = 256 << 20
)

// shimmed are the programs that shim.sh stands in for.
var shimmed = []string{"go", "cargo", "python", "python3", "pytest", "bun", "deno"}

func installHooks(folder string) error {
	files := map[string]string{
		"python/sitecustomize.py": "sitecustomize.py", "python/gate_faults.py": "gate_faults.py",
	}
	for _, name := range []string{"preload.cjs", "prelude.sh", "record.cjs", "record.sh", "serve.cjs", "workers.cjs"} {
		files[name] = name
	}
	for _, program := range shimmed {
		files["shims/"+program+"/"+program] = "shim.sh"
	}
	for name, source := range files {
		content, err := hookFiles.ReadFile("hooks/" + source)
		file := filepath.Join(folder, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o700)); err != nil {
			return err
		}
	}
	return nil
}

// The hooks of one run.
type hooks struct {
	folder, reports string
	root            string   // the worktree, as the command sees it
	checkouts       []string // from which Python is to import nothing, unless it is root
	report          bool
	modules         []string // to which pytest may keep

	// For code with switches:
	languages       string // the extensions of its files
	units, programs string // the folders of package faults, if runners are to be recorded
	allErrors       bool   // Go is not to stop at its tenth
}

// prelude returns shell commands to put ahead of a check, on its first line.
func (h hooks) prelude() string {
	var b strings.Builder
	set := func(name, value string) { fmt.Fprintf(&b, "export %s=%s; ", name, value) }
	if len(h.checkouts) > 0 {
		set("GATE_WORKTREE", script.Quote(h.root))
		set("GATE_CHECKOUTS", script.Quote(strings.Join(h.checkouts, string(os.PathListSeparator))))
	}
	preload := func(name string) {
		set("NODE_OPTIONS", `"$NODE_OPTIONS"`+script.Quote(" --require "+strconv.Quote(filepath.Join(h.folder, name))))
	}
	if h.report || len(h.checkouts) > 0 || h.units != "" {
		set("PYTHONPATH", script.Quote(filepath.Join(h.folder, "python"))+`"${PYTHONPATH:+`+string(os.PathListSeparator)+`$PYTHONPATH}"`)
	}
	if h.report {
		set("GATE_HOOKS", script.Quote(h.folder))
		set("GATE_REPORTS", script.Quote(h.reports))
		preload("preload.cjs")
		b.WriteString(`. "$GATE_HOOKS/prelude.sh"; `)
	}
	if len(h.modules) > 0 {
		set(faults.OnlyVariable, script.Quote(strings.Join(h.modules, " ")))
	}
	if h.units != "" {
		set("GATE_UNITS", script.Quote(h.units))
		set("PATH", `"$PATH"`+script.Quote(string(os.PathListSeparator)+h.programs))
		preload("record.cjs")
	}
	if h.allErrors {
		set("GATE_GOFLAGS", "-gcflags=-e")
	}
	if h.languages != "" {
		set("GATE_HOOKS", script.Quote(h.folder))
		set("GATE_LANGUAGES", script.Quote(h.languages))
		b.WriteString(`. "$GATE_HOOKS/record.sh"; `)
	}
	return b.String()
}

// gather returns the results of a run: from the hooks, else from JUnit XML that it wrote, else from what it printed.
func (h hooks) gather(tree *scratch.Space, printed testreport.Report) testreport.Report {
	entries, _ := os.ReadDir(h.reports) // if the check removed it, there are no reports
	// In the order in which they ran, by which tests of the same name are told apart.
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return modified(a).Compare(modified(b)) })
	var reports []testreport.Report
	for _, entry := range entries {
		if entry.Type().IsRegular() && path.Ext(entry.Name()) != "" {
			reports = append(reports, parseReport(h.reports, entry.Name(), h.root))
		}
	}
	report := testreport.Merge(reports...)
	if !report.Seen {
		report = writtenJUnit(tree, h.root)
	}
	if !report.Seen {
		report = printed
	}
	// Each step has its worktree at another path.
	for i, test := range report.Tests {
		report.Tests[i].Name = strings.ReplaceAll(test.Name, h.root, ".")
		report.Tests[i].Parent = strings.ReplaceAll(test.Parent, h.root, ".")
	}
	planted, _ := readReport(h.reports, plantedFile) // there is none if all were noticed
	report.Unnoticed = slices.Compact(slices.Sorted(slices.Values(append(strings.Fields(string(planted)), unnoticed(report)...))))
	return report
}

// compiles reports whether the run has started a runner that builds its tests first.
func (h hooks) compiles() bool {
	entries, _ := os.ReadDir(h.reports) // as in gather
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return path.Ext(e.Name()) == ".compiled" })
}

func writtenJUnit(tree *scratch.Space, root string) testreport.Report {
	var reports []testreport.Report
	folder, names := tree.Written()
	for _, name := range names {
		if path.Ext(name) != ".xml" {
			continue
		}
		content, _ := readReport(folder, name) // most XML is no report
		if bytes.Contains(content[:min(len(content), 2048)], []byte("<testsuite")) && bytes.Contains(content, []byte("<testcase")) {
			reports = append(reports, parseReport(folder, name, root))
		}
	}
	return testreport.Merge(reports...)
}

func modified(entry fs.DirEntry) time.Time {
	info, err := entry.Info()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// parseReport reads a file by its extension. One that cannot be read is a failure, lest it hide some.
func parseReport(folder, name, root string) (report testreport.Report) {
	content, err := readReport(folder, name)
	if err == nil {
		switch path.Ext(name) {
		case ".xml":
			report, err = testreport.JUnit(content)
		case ".json":
			report, err = testreport.Jest(content, root)
		case ".jsonl":
			report, err = testreport.Lines(content, root)
		default:
			report = testreport.Text(content)
		}
	}
	if err != nil {
		unread := testreport.Test{
			Suite: "a report that cannot be read", Status: testreport.Broken, Output: text.Line(err.Error()),
		}
		return testreport.Report{Seen: true, Tests: []testreport.Test{unread}}
	}
	return report
}

// readReport reads a file that a check wrote, and so may be a link, a pipe or huge.
func readReport(folder, name string) ([]byte, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxReportBytes {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", name, maxReportBytes>>20)
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxReportBytes))
}
