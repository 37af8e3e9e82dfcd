package providers

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"
)

// cacheLife is how long any memo is kept.
const cacheLife = 30 * 24 * time.Hour

// A cache is a folder of memos. Losing one costs only time, so its errors are ignored.
type cache string

// A memo is the file that remembers one value.
type memo string

// memo names a value by a hash of what it depends on, so that none of that is stored.
func (c cache) memo(kind string, dependsOn ...any) memo {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", dependsOn))
	return memo(filepath.Join(string(c), "agents", fmt.Sprintf("%s-%x.json", kind, sum[:12])))
}

// recall reads the value, unless it is older than life.
func (m memo) recall(life time.Duration, value any) bool {
	info, err := os.Stat(string(m))
	if err != nil || time.Since(info.ModTime()) > life {
		return false
	}
	content, err := os.ReadFile(string(m))
	return err == nil && json.Unmarshal(content, value) == nil
}

func (m memo) keep(value any) {
	content, err := json.Marshal(value)
	if err == nil && os.MkdirAll(filepath.Dir(string(m)), 0o700) == nil {
		_ = atomic.WriteFile(string(m), bytes.NewReader(content))
	}
}

func (m memo) forget() { _ = os.Remove(string(m)) }

// sweep removes the memos that have outlived cacheLife.
func (c cache) sweep() {
	dir := filepath.Join(string(c), "agents")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			memo(filepath.Join(dir, entry.Name())).forget()
		}
	}
}
