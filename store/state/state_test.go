package state

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/fault"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withProject returns a new store, at a path that needs escaping, with one project and one event.
func withProject(t *testing.T) *Store {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "my state?#%41é.db"))
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	check(t, s.Write(t.Context(), func(tx *Tx) error {
		return errors.Join(Projects.Put(tx, Project{ID: "p", GitDir: "g"}), tx.Record("p", "project.connected", "p", ""))
	}))
	if _, err := os.Stat(s.path); err != nil {
		t.Fatal(err)
	}
	return s
}

func requireIntact(t *testing.T, path string) {
	t.Helper()
	s, err := Open(t.Context(), path)
	check(t, err)
	defer s.Close()
	events, err := Get(t.Context(), s, func(tx *Tx) ([]Event, error) { return tx.Events("p", 0, 10) })
	if err != nil || len(events) != 1 {
		t.Errorf("events: %v, %v", events, err)
	}
}

func TestEventsAreAppendOnly(t *testing.T) {
	s := withProject(t)
	for _, statement := range []string{"UPDATE events SET type = 'x'", "DELETE FROM events"} {
		if err := s.Write(t.Context(), func(tx *Tx) error { return tx.exec(statement) }); err == nil {
			t.Errorf("%s succeeded", statement)
		}
	}
}

func TestAnUpgradeBacksUpFirstAndIsAtomic(t *testing.T) {
	s := withProject(t)
	err := s.migrate(t.Context(), append(migrations(), "DROP TABLE events", "NOT SQL"))
	if err == nil {
		t.Fatal("a broken migration succeeded")
	}
	requireIntact(t, s.path)

	check(t, s.migrate(t.Context(), append(migrations(), "DROP TABLE events")))
	if _, err := Open(t.Context(), s.path); !fault.Is(err, fault.StateTooNew) {
		t.Errorf("an older Gate got %v", err)
	}
	files, _ := os.ReadDir(filepath.Dir(s.path))
	backups := 0
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".bak") {
			backups++
			requireIntact(t, filepath.Join(filepath.Dir(s.path), file.Name()))
		}
	}
	if backups != 2 {
		t.Errorf("there are %d backups", backups)
	}
}

func TestAFullDiskChangesNothing(t *testing.T) {
	s := withProject(t)
	err := s.Write(t.Context(), func(tx *Tx) error {
		// SQLite fails at this limit just as it does on a full disk.
		check(t, tx.exec("PRAGMA max_page_count = 1"))
		check(t, tx.Record("p", "note.created", "n", ""))
		return tx.Remember("p", "key", Reply{Result: make([]byte, 1<<20)})
	})
	if !fault.Is(err, fault.DiskFull) {
		t.Errorf("got %v", err)
	}
	requireIntact(t, s.path)
}
