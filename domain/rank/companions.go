package rank

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gate/domain/text"
)

// A Companion is a file that usually changes together with some code.
type Companion struct {
	Path string `json:"path"`
	// Together counts the commits that changed both, Of those that changed the code.
	Together int `json:"together"`
	Of       int `json:"of"`
}

const (
	// recentCommits is how many of a file's commits tell its present habits.
	recentCommits = 30
	// recentCreations is the same for files of a kind being added.
	recentCreations = 8
)

// Companions lists the files that changed in at least two fifths of a file's
// latest commits, and in two or more, most often first. For a file that does not exist,
// the commits are those that added its like: files of its type, placed as it is.
func (c *Corpus) Companions(file string) []Companion {
	if _, exists := c.find(file); exists {
		return c.usual(c.commitsWhere(recentCommits, func(past Commit) bool { return slices.Contains(past.Paths, file) }), file)
	}
	pattern := c.patternOf(file)
	return c.usual(c.commitsWhere(recentCreations, func(past Commit) bool {
		return slices.ContainsFunc(past.Added, func(added string) bool { return fitsPattern(pattern, added) })
	}), file)
}

func (c *Corpus) commitsWhere(limit int, fits func(Commit) bool) (commits []Commit) {
	for _, past := range c.commits {
		if len(commits) < limit && fits(past) {
			commits = append(commits, past)
		}
	}
	return commits
}

// usual lists the files that are still there and that many of some commits changed.
func (c *Corpus) usual(commits []Commit, except string) (companions []Companion) {
	counts := map[string]int{}
	for _, past := range commits {
		for _, file := range past.Paths {
			counts[file]++
		}
	}
	for file, count := range counts {
		if _, exists := c.find(file); exists && file != except && count >= 2 && 5*count >= 2*len(commits) {
			companions = append(companions, Companion{file, count, len(commits)})
		}
	}
	slices.SortFunc(companions, func(a, b Companion) int { return cmp.Or(b.Together-a.Together, strings.Compare(a.Path, b.Path)) })
	return companions
}

// A pattern is the place of a new file: the nearest folder that exists, how deep below it, and the file's type.
type pattern struct {
	dir, extension string
	depth          int
	anyBelow       bool // it is a new folder, or a glob for all of one
}

func (c *Corpus) patternOf(file string) pattern {
	dir, _ := path.Split(file)
	for dir != "" {
		if i, _ := c.find(dir); i < len(c.files) && strings.HasPrefix(c.files[i].Path, dir) {
			break
		}
		dir, _ = path.Split(strings.TrimSuffix(dir, "/"))
	}
	depth := strings.Count(file[len(dir):], "/")
	return pattern{dir, extensions(file), depth, depth > 0 && strings.Trim(file[strings.LastIndexByte(file, '/'):], "/*") == ""}
}

func fitsPattern(p pattern, file string) bool {
	rest, inside := strings.CutPrefix(file, p.dir)
	if p.anyBelow {
		return inside && strings.Count(rest, "/") >= p.depth
	}
	return inside && strings.Count(rest, "/") == p.depth && extensions(file) == p.extension
}

// extensions tells a.test.ts from a.ts.
func extensions(file string) string {
	_, after, _ := strings.Cut(path.Base(file), ".")
	return after
}

// A Precedent is what history says of a goal.
type Precedent struct {
	Commit     Commit // the most like the goal; the zero value if none is
	Companions []Companion
}

// Precedent finds the past commit that is most like a goal, given the file
// that fits the goal best, and the files that usually change in such work.
func (c *Corpus) Precedent(goal string, best string) Precedent {
	q := parse(goal)
	if like := c.creationsOf(created(goal)); len(like) > 0 {
		return Precedent{like[0], c.usual(like, "")}
	}
	var p Precedent
	most := 0.0
	for _, past := range c.commits {
		if !slices.Contains(past.Paths, best) {
			continue
		}
		if like := c.resemblance(q, past.Terms); like > most && like >= leastResemblance {
			p.Commit, most = past, like
		}
	}
	if best != "" {
		p.Companions = c.Companions(best)
	}
	return p
}

// leastResemblance is the share of a goal's worth that a message must have to be like it.
const leastResemblance = 0.5

// resemblance goes by the words of a goal's first line that history knows. One in common is chance.
func (c *Corpus) resemblance(q *query, terms []string) float64 {
	var shared, all float64
	words := 0
	for _, t := range q.terms {
		if commits := len(c.history.byTerm[t.term]); t.weight >= subjectWeight && commits > 0 {
			worth := t.weight * rarity(commits, len(c.history.commits))
			if _, has := slices.BinarySearch(terms, t.term); has {
				shared, words = shared+worth, words+1
			}
			all += worth
		}
	}
	if words < 2 {
		return 0
	}
	return shared / all
}

// creation matches "add a rate-limiting middleware for" up to the noun.
var creation = text.Pattern(`(?i)\b(?:add|adds|adding|create|introduce|implement|new) (?:[^,;:(\n]*? )??([\w-]+)` +
	`(?:[,;:.]|\s*\(|\s*$| (?:to|for|that|which|in|of|with|like|and|as|named|called)\b)`)

// created returns the term for the kind of thing that the first line of a goal adds, if it does.
func created(goal string) string {
	subject, _, _ := strings.Cut(strings.TrimSpace(goal), "\n")
	if m := creation().FindStringSubmatch(subject); m != nil {
		return string(term(nil, []byte(m[1])))
	}
	return ""
}

// creationsOf returns the latest commits that added source files of a kind.
// Such files lie below a folder named for the kind: the one that has gained them most often.
func (c *Corpus) creationsOf(kind string) (most []Commit) {
	byFolder := map[string][]Commit{}
	for _, past := range c.commits {
		for _, dir := range c.foldersOf(kind, past.Added) {
			byFolder[dir] = append(byFolder[dir], past)
			if len(byFolder[dir]) > len(most) {
				most = byFolder[dir]
			}
		}
	}
	return most[:min(len(most), recentCreations)]
}

// foldersOf lists the folders above source files that are named for a kind.
func (c *Corpus) foldersOf(kind string, files []string) (dirs []string) {
	for _, file := range files {
		if i, exists := c.find(file); kind == "" || !exists || c.roles[i] != code {
			continue
		}
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if string(term(nil, []byte(path.Base(dir)))) == kind && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
