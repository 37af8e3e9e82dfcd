package rank

import (
	"math"
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// A File is what ranking knows of a file without reading it.
type File struct {
	Path string
	Size int // in bytes
}

// A Document is a file that has been read.
type Document struct {
	Content []byte
	Decls   []source.Decl
}

// A Source answers for the files of a corpus, by their positions, and for no others.
type Source interface {
	// Postings lists the files that hold a term which a [Counter] yielded.
	Postings(term string) []Posting
	Read(files []int) ([]Document, error)
	// Neighbours lists the files that a file uses or is used by.
	Neighbours(file int) []string
}

// A Posting says about how often a file holds a term.
type Posting struct{ File, Count int }

// A Corpus is the files of one revision. Every statistic is taken over them
// alone, so a ranking depends on nothing else. It is safe for concurrent use.
type Corpus struct {
	files    []File
	roles    []role
	meanSize float64
	byPath   map[string][]int // term → the files that have it in their path
	commits  []Commit
	history  history
}

// NewCorpus prepares files, which are in order of path, and their commits, newest first.
func NewCorpus(files []File, commits []Commit) *Corpus {
	c := &Corpus{files: files, commits: commits, roles: make([]role, len(files)), byPath: map[string][]int{}}
	var dir folder
	names := termCache{}
	for i, file := range files {
		c.meanSize += float64(file.Size+1) / float64(len(files))
		parent, _ := path.Split(file.Path)
		if i == 0 || parent != dir.path {
			dir = newFolder(parent)
		}
		c.roles[i] = dir.roleOf(file.Path)
		for name := range strings.SplitSeq(parent, "/") {
			c.addToPath(i, names.of(name))
		}
		c.addToPath(i, names.of(bareName(file.Path)))
	}
	c.history = newHistory(commits, c)
	return c
}

func (c *Corpus) addToPath(file int, terms []string) {
	for _, term := range terms {
		if holders := c.byPath[term]; len(holders) == 0 || holders[len(holders)-1] != file {
			c.byPath[term] = append(holders, file)
		}
	}
}

// A termCache has the terms of the names of files and folders, which recur.
type termCache map[string][]string

func (c termCache) of(name string) []string {
	terms, known := c[name]
	if !known {
		terms = termSet(name)
		c[name] = terms
	}
	return terms
}

// bareName returns the name of a file without its folder and extension.
func bareName(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func (c *Corpus) find(path string) (int, bool) {
	return slices.BinarySearchFunc(c.files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
}

// named lists the files whose path ends in token, or in the module that it names: "core.engine".
func (c *Corpus) named(token string) (files []int) {
	endsIn := func(file, tail string) bool {
		rest := len(file) - len(tail)
		return rest >= 0 && (rest == 0 || file[rest-1] == '/') && strings.EqualFold(file[rest:], tail)
	}
	module := strings.ReplaceAll(token, ".", "/")
	for i, file := range c.files {
		if endsIn(file.Path, token) || endsIn(token, file.Path) && strings.HasPrefix(token, "/") ||
			endsIn(strings.TrimSuffix(file.Path, path.Ext(file.Path)), module) {
			files = append(files, i)
		}
	}
	return files
}

// rarity is the inverse document frequency of BM25.
func rarity(holders, all int) float64 {
	return math.Log1p((float64(all-holders) + 0.5) / (float64(holders) + 0.5))
}

// saturate is the term frequency of BM25, from 0 to 1, for a text of a length
// relative to the usual. B says how much the length matters.
func saturate(count int, length, b float64) float64 {
	const k = 1.5
	return float64(count) / (float64(count) + k*(1-b+b*length))
}
