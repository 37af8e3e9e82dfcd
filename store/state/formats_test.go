package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// TestEveryReleasedFormatOpensWhole reads a database that Gate wrote in each
// format, with a row in every table that outlives a process.
func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	for format := 1; format <= len(migrations()); format++ {
		sample, err := os.ReadFile(fmt.Sprintf("testdata/format%d.db", format))
		check(t, err)
		path := filepath.Join(t.TempDir(), "state.db")
		check(t, os.WriteFile(path, sample, 0o600))
		s, err := Open(t.Context(), path)
		check(t, err)
		check(t, s.Check(t.Context()))
		check(t, s.Read(t.Context(), func(tx *Tx) error {
			project := requireWhole(t, tx, Projects)[0]
			requireWhole(t, tx, Capsules)
			requireWhole(t, tx, Features)
			requireWhole(t, tx, Issues)
			requireWhole(t, tx, Notes)
			requireWhole(t, tx, Dismissals)
			requireWhole(t, tx, Requests)
			requireWhole(t, tx, Nodes)
			requireWhole(t, tx, AutoRuns)
			requireWhole(t, tx, Runs)
			requireWhole(t, tx, Evidence)
			requireWhole(t, tx, Questions)
			requireWhole(t, tx, Holds)
			requireWhole(t, tx, passes)
			events, err := tx.Events(project.ID, 0, 1000)
			if len(events) == 0 {
				t.Error("the events are gone")
			}
			return err
		}))
		check(t, s.Close())
	}
}

// requireWhole requires every stored value to survive being read into today's struct.
func requireWhole[T any](t *testing.T, tx *Tx, table Table[T]) []T {
	t.Helper()
	records, err := table.All(tx)
	check(t, err)
	stored, err := Table[any]{name: table.name}.All(tx)
	check(t, err)
	if len(records) == 0 {
		t.Fatalf("the sample has no %s", table.noun)
	}
	for i, record := range records {
		encoded, err := json.Marshal(record)
		check(t, err)
		var read any
		check(t, json.Unmarshal(encoded, &read))
		if !includes(read, stored[i]) {
			t.Errorf("a %s was stored as\n%v\nand is read as\n%v", table.noun, stored[i], read)
		}
	}
	return records
}

// includes lets a struct have gained fields, and nothing else.
func includes(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for name, value := range then {
			if !includes(now[name], value) {
				return false
			}
		}
		return true
	case []any:
		now, _ := now.([]any)
		for i, value := range then {
			if len(now) != len(then) || !includes(now[i], value) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(now, then)
}
