package index

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// An index is never emptied or repaired in place, since other processes have
// it open. A rebuild writes a draft and renames it to a generation, which is
// named <format>-<number>.db; everybody uses the last one of their own format.
const (
	generationSuffix = ".db"
	lockName         = "lock"
	draftName        = "draft"
	// foreignLife is how long the index of another build of Gate outlasts its
	// last change. Servers of the version before an upgrade may still use it.
	foreignLife = time.Hour
)

// format names this build of Gate. Any change to an extractor changes what is
// stored, so no number that somebody must remember to raise would do.
var format = sync.OnceValue(func() string {
	identity := sha256.New()
	build, _ := debug.ReadBuildInfo()
	fmt.Fprint(identity, build) // has the version, the commit, and whether cgo is on
	self, _ := os.Executable()
	if file, err := os.Open(self); err == nil {
		defer file.Close()
		// The start of an executable has its layout and its build id, which tell builds of one version apart.
		_, _ = io.CopyN(identity, file, 32<<10)
	}
	return fmt.Sprintf("%.6x-", identity.Sum(nil))
})

// generation returns the path of the database in use, or "" if there is none.
func (ix *Index) generation() string {
	entries, _ := os.ReadDir(ix.dir) // a folder that cannot be read fails the build, with its cause
	for _, entry := range slices.Backward(entries) {
		if name := entry.Name(); strings.HasPrefix(name, format()) && strings.HasSuffix(name, generationSuffix) {
			path := filepath.Join(ix.dir, name)
			if _, condemned := ix.condemned.Load(path); !condemned {
				return path
			}
			break
		}
	}
	return ""
}

// condemn gives up a damaged generation.
func (ix *Index) condemn(path string) {
	ix.condemned.Store(path, true) // Windows cannot remove a file that others have open
	_ = os.Remove(path)
}

// openDraft starts a new generation. It needs no journal: nobody reads a
// draft, and the next builder sweeps away one that was not finished.
func (ix *Index) openDraft() *db {
	d := openDB(filepath.Join(ix.dir, draftName), sqlite3.OPEN_CREATE)
	d.script("PRAGMA page_size=16384; PRAGMA auto_vacuum=incremental; PRAGMA journal_mode=off; PRAGMA locking_mode=exclusive")
	d.script("PRAGMA cache_size=-1024") // in KiB; SQLite had counted the default in pages of a quarter the size
	d.script(schema + postingsSchema + historySchema)
	return d
}

// publish makes a draft the generation in use, unless it has failed.
func (ix *Index) publish(draft *db) error {
	defer ix.sweep()
	draft.script("PRAGMA locking_mode=normal; PRAGMA journal_mode=wal")
	if err := draft.close(); err != nil {
		return err
	}
	var last int64
	_, _ = fmt.Sscanf(filepath.Base(ix.generation()), format()+"%d", &last) // stays zero if there is none
	number := max(time.Now().UnixNano(), last+1)                            // the clock may have been set back
	return os.Rename(draft.path, filepath.Join(ix.dir, fmt.Sprintf("%s%019d%s", format(), number, generationSuffix)))
}

// sweep removes drafts and the generations that nobody uses, as far as it can.
// It is for the holder of the lock.
func (ix *Index) sweep() {
	entries, _ := os.ReadDir(ix.dir)
	// SQLite's side files are named <database>-wal and <database>-shm.
	database := func(name string) string { return strings.TrimSuffix(strings.TrimSuffix(name, "-wal"), "-shm") }
	keep := map[string]bool{lockName: true, filepath.Base(ix.generation()): true}
	for _, entry := range entries {
		foreign := strings.Contains(entry.Name(), generationSuffix) && !strings.HasPrefix(entry.Name(), format())
		if info, err := entry.Info(); err == nil && foreign && time.Since(info.ModTime()) < foreignLife {
			keep[database(entry.Name())] = true
		}
	}
	for _, entry := range entries {
		if !keep[database(entry.Name())] {
			_ = os.Remove(filepath.Join(ix.dir, entry.Name()))
		}
	}
}
