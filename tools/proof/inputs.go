package proof

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/djherbis/times"

	"gate/domain/script"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/home"
	"gate/store/sandbox"
)

// maxInputs bounds the files that are looked at. Past it, a checkout's pass is not kept.
const maxInputs = 500_000

// Inputs are digests of the names, sizes and times of the files that checks may depend on.
type inputs struct {
	// Read is of the whole checkout with its ignored files, of what its links and build files lead to,
	// of its environments, and of the programs that the checks start.
	Read string `json:"read"`
	// Named is of the single files outside it that a command names, and so may write, such as a log.
	Named string `json:"named"`
}

// neighbour matches a path that climbs out of its folder, as in "replace lib => ../lib".
var neighbour = text.Pattern(`(\.\./)+[\w.@+-][\w.@+/-]*`)

// leadingNames are the files, beside those of builds, of settings and at the top, that may name a neighbour.
var leadingNames = []string{
	"go.mod", "go.work", "package.json", "pyproject.toml", "cargo.toml", "tsconfig*.json", "*.sh",
}

// inputsOf reports false if they are too many, or cannot be told.
func inputsOf(change Change, checks []timeline.Check) (_ inputs, known bool) {
	top := sandbox.Resolve(change.Repo.Dir)
	s := &stamper{top: top, read: sha256.New(), ignored: map[string]bool{}}
	for _, name := range change.Status.Ignored {
		s.ignored[filepath.Join(top, name)] = true
	}
	fmt.Fprint(s.read, change.Status.Head, change.Status.Branch, change.Status.Paths, change.Status.Untracked)
	s.roots = []string{top}
	s.folder(top, false)
	self, _ := os.Executable() // another Gate may judge otherwise
	searched := filepath.SplitList(os.Getenv("PYTHONPATH") + string(os.PathListSeparator) + os.Getenv("NODE_PATH"))
	for _, path := range slices.Concat([]string{self}, environments(), searched) {
		s.follow(path)
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		stampFile(s.read, folder) // its time changes when a program is installed there
	}
	named := sha256.New()
	for _, check := range checks {
		if !s.command(named, check.Command, filepath.Join(top, change.Subdir)) {
			return inputs{}, false
		}
	}
	return inputs{fmt.Sprintf("%x", s.read.Sum(nil)), fmt.Sprintf("%x", named.Sum(nil))}, s.count <= maxInputs
}

type stamper struct {
	top     string
	ignored map[string]bool
	read    hash.Hash
	roots   []string // the folders that have been stamped, or are being
	count   int
}

// command stamps the programs and the paths that a command names. It fails for a folder above the checkout.
func (s *stamper) command(named io.Writer, command, dir string) bool {
	// The parser gives quoted words whole, and the split adds those of redirections and assignments.
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"';:=()<>|&", r) })
	for _, word := range script.Parse(command).Paths() {
		words = append(words, word.Name)
	}
	for _, word := range words {
		if program, err := exec.LookPath(word); err == nil && filepath.Base(word) == word {
			stampFile(s.read, program)
		}
		path := home.Expand(os.ExpandEnv(word))
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		info, err := os.Stat(path)
		switch path = sandbox.Resolve(path); {
		case holds(s.top, path):
		case holds(path, s.top):
			return false
		case err == nil && info.IsDir():
			s.follow(path)
		case err != nil || info.Mode().IsRegular(): // and not /dev/null
			stampFile(named, path)
		}
	}
	return true
}

// follow stamps what a path leads to, unless that is stamped already, or lies above the checkout.
func (s *stamper) follow(path string) {
	if !filepath.IsAbs(path) {
		return
	}
	path = sandbox.Resolve(path)
	if holds(path, s.top) || slices.ContainsFunc(s.roots, func(root string) bool { return holds(root, path) }) {
		return
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		s.roots = append(s.roots, path)
		s.folder(path, true)
	} else if err == nil && info.Mode().IsRegular() {
		stamp(s.read, path, info)
	}
}

// folder stamps all that a folder holds. In a foreign one, which git does not track here, no file is read.
func (s *stamper) folder(dir string, foreign bool) {
	entries, _ := os.ReadDir(dir) // what Gate cannot read, neither can a check
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		switch s.count++; {
		case s.count > maxInputs:
			return
		case err != nil || entry.Name() == ".git" || entry.Name() == ".gate":
		case entry.IsDir():
			fmt.Fprintln(s.read, path)
			s.folder(path, foreign || s.ignored[path])
		case entry.Type() == fs.ModeSymlink:
			stamp(s.read, path, info)
			s.follow(path)
		default:
			if stamp(s.read, path, info); !foreign {
				s.neighbours(path)
			}
		}
	}
}

func (s *stamper) neighbours(file string) {
	dir, name := filepath.Dir(file), filepath.Base(file)
	if dir != s.top && !script.HasName(name, slices.Concat(leadingNames, buildNames, settingsNames)) {
		return
	}
	if content := readText(file); strings.Contains(content, "../") {
		for _, path := range neighbour().FindAllString(content, -1) {
			s.follow(filepath.Join(dir, path))
		}
	}
}

func holds(folder, path string) bool {
	separator := string(filepath.Separator)
	return strings.HasPrefix(path+separator, strings.TrimSuffix(folder, separator)+separator)
}

func stampFile(w io.Writer, path string) {
	if info, err := os.Stat(path); err == nil {
		stamp(w, path, info)
	}
}

// stamp has the time of the last change too, which no program can set back as it can the other.
func stamp(w io.Writer, path string, info fs.FileInfo) {
	changed := info.ModTime()
	if all := times.Get(info); all.HasChangeTime() {
		changed = all.ChangeTime()
	}
	fmt.Fprintln(w, path, uint32(info.Mode()), info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
}
