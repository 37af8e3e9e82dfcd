package bench

import (
	"database/sql"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"gate/domain/graph"
	"gate/e2e/gatetest"
)

// A change is a commit that Gate has not seen: its message, and the source files that it edited.
type change struct {
	goal  string
	files []string
}

const maxChanges = 150

var (
	housekeeping = regexp.MustCompile(`(?i)\A(?:(?:build|bump|chore|ci|docs?|merge|release|revert|style|tests?)\b|.*(?:lint|typo))`)
	trailer      = regexp.MustCompile(`(?m)^\S+-[Bb]y: .*|https?://\S+`)
	sideFolder   = regexp.MustCompile(`(?:\A|/)(?:benchmarks?|docs?|examples?)/`)
)

func isSource(file string) bool {
	extensions := strings.Fields(".c .cc .cpp .cs .go .h .java .js .jsx .kt .php .py .rb .rs .ts .tsx")
	return slices.Contains(extensions, path.Ext(file)) && !graph.IsTest(file) && !sideFolder.MatchString(file)
}

// rewind gives a user the repository as it was 400 commits ago, and returns the changes since.
func rewind(tb testing.TB, origin string) (*gatetest.User, []change) {
	u := gatetest.NewUser(tb, nil)
	origin, err := filepath.Abs(origin)
	if err != nil {
		tb.Fatal(err)
	}
	base := u.In(origin).Git("rev-parse", "HEAD~400")
	// The objects are borrowed, and no ref leads to a later commit.
	objects := u.In(origin).Git("rev-parse", "--path-format=absolute", "--git-path", "objects")
	u.Write(gatetest.Files{".git/objects/info/alternates": objects + "\n"})
	u.Git("reset", "-q", "--hard", base)

	var changes []change
	log := u.In(origin).Git("-c", "core.quotePath=off", "log", "--reverse", "--no-merges", "--no-renames", "--name-only", "--format=%x00%B%x01", base+"..HEAD")
	for commit := range strings.SplitSeq(log, "\x00") {
		message, paths, _ := strings.Cut(commit, "\x01")
		goal := strings.TrimSpace(trailer.ReplaceAllString(message, ""))
		files := slices.DeleteFunc(strings.Split(paths, "\n"), func(file string) bool { return !isSource(file) })
		isNew := func(file string) bool {
			_, err := os.Stat(filepath.Join(u.Repo, file))
			return err != nil
		}
		if len(files) > 0 && len(files) <= 3 && !slices.ContainsFunc(files, isNew) && len(strings.Fields(goal)) > 5 && !housekeeping.MatchString(goal) {
			changes = append(changes, change{strings.ToValidUTF8(goal[:min(len(goal), 1500)], ""), files})
		}
	}
	return u, changes[:min(len(changes), maxChanges)]
}

// A baseline is SQLite's own BM25 over the paths and text of the source files alone.
type baseline struct {
	tb testing.TB
	db *sql.DB
}

var plainWord = regexp.MustCompile(`[A-Z]*[a-z0-9]+|[A-Z]+`)

func newBaseline(u *gatetest.User) baseline {
	b := baseline{tb: u.TB}
	db, err := driver.Open(filepath.Join(u.Folder, "baseline.db"), fts5.Register)
	b.check(err)
	u.TB.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	_, err = db.Exec("PRAGMA synchronous=off; CREATE VIRTUAL TABLE files USING fts5 (path UNINDEXED, words, tokenize=porter)")
	b.check(err)
	for file := range strings.SplitSeq(u.Git("ls-files", "-z"), "\x00") {
		if content, err := os.ReadFile(filepath.Join(u.Repo, file)); err == nil && isSource(file) {
			_, err = db.Exec("INSERT INTO files VALUES (?, ?)", file, strings.Join(plainWord.FindAllString(file+" "+string(content), -1), " "))
			b.check(err)
		}
	}
	b.db = db
	return b
}

func (b baseline) rank(goal string) (files []string) {
	words := strings.Fields(strings.ToLower(strings.Join(plainWord.FindAllString(goal, -1), " ")))
	slices.Sort(words)
	rows, err := b.db.Query("SELECT path FROM files(?) ORDER BY rank LIMIT 10", `"`+strings.Join(slices.Compact(words), `" OR "`)+`"`)
	b.check(err)
	defer rows.Close()
	for rows.Next() {
		var file string
		b.check(rows.Scan(&file))
		files = append(files, file)
	}
	b.check(rows.Err())
	return files
}

func (b baseline) check(err error) {
	if err != nil {
		b.tb.Fatal(err)
	}
}
