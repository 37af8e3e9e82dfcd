//go:build unix

package bench

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/shirou/gopsutil/v4/process"

	"gate/e2e/gatetest"
)

const (
	loadTime     = time.Minute
	maxProcessMB = 512
	maxLogMB     = 64
)

// BenchmarkLoad has 16 clients read and write without pause while a commit
// lands every second. Half have a `gate mcp` each, and half share one
// `gate serve`. It fails on a failed call, a stale answer, a lost or doubled
// write, and on memory or a write-ahead log past its bound.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		l := &load{User: cloned(b), peaks: map[string]float64{}, times: map[string][]float64{}}
		l.run(b)
	}
	b.ReportMetric(0, "ns/op")
}

type load struct {
	*gatetest.User
	commits atomic.Int64
	peaks   map[string]float64 // by unit

	mu      sync.Mutex
	times   map[string][]float64 // by tool
	written []string             // the ids of the issues and plans that were acknowledged
}

func (l *load) run(b *testing.B) {
	file := sourceFile(l.User)
	l.commit(file)
	server := l.Serve("127.0.0.1:0")
	var clients []*gatetest.Client
	var stdio []*exec.Cmd
	for i := range 8 {
		stdio = append(stdio, l.Command("mcp"))
		stdio[i].Stderr = os.Stderr
		clients = append(clients, gatetest.Dial(b, &mcp.CommandTransport{Command: stdio[i]}, nil),
			gatetest.DialVersion(b, server.Transport(), nil, []string{"2025-11-25", "2026-07-28"}[i%2]))
	}

	ctx, cancel := context.WithTimeout(b.Context(), loadTime)
	defer cancel()
	var working sync.WaitGroup
	for _, c := range clients {
		working.Go(func() {
			for ctx.Err() == nil {
				l.round(c, file)
			}
		})
	}
	for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
		l.commit(file)
		l.sampleLogs()
		l.sampleMemory("serve-MB", server.Cmd)
		l.sampleMemory("stdio-MB", stdio...)
	}
	working.Wait()
	l.requireEveryWrite(clients[0])
	l.report(b)
}

// commit adds a function in a new file, and one to a file that others may import.
func (l *load) commit(file string) {
	n := l.commits.Load() + 1
	addFunction(l.User, file)
	l.Commit(gatetest.Files{fmt.Sprintf("load/f%d.py", n): fmt.Sprintf(additions[".py"], fmt.Sprint("landed", n))})
	l.commits.Store(n)
}

func (l *load) round(c *gatetest.Client, file string) {
	create := gatetest.Args{"title": "Load", "idempotencyKey": rand.Text()}
	issue := l.write(c, "issue_create", create)
	if again := l.call(c, "issue_create", create); !strings.Contains(again, issue) {
		l.TB.Errorf("a retry of %s gave %s", issue, again)
	}
	landed := fmt.Sprint("landed", l.commits.Load())
	if found := l.call(c, "memory_search", gatetest.Args{"query": landed}); !strings.Contains(found, "#"+landed+`"`) {
		l.TB.Errorf("%s was committed, and a search gave %.300s", landed, found)
	}
	l.call(c, "memory_impact", gatetest.Args{"query": file})
	l.call(c, "issue_update", gatetest.Args{"issueId": issue, "status": "closed"})
	l.call(c, "issue_list", gatetest.Args{"limit": 20})
	l.write(c, "issue_plan", gatetest.Args{"issueId": issue, "refresh": true, "plan": gatetest.Plan(gatetest.Step("S1", file, "true"))})
	l.call(c, "activity_feed", nil)
}

func (l *load) call(c *gatetest.Client, name string, args gatetest.Args) string {
	var result []byte
	var err error
	took := milliseconds(func() { result, err = c.Try(name, args) })
	if err != nil {
		l.TB.Errorf("%s: %v", name, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times[name] = append(l.times[name], took)
	return string(result)
}

func (l *load) write(c *gatetest.Client, name string, args gatetest.Args) (id string) {
	var created struct{ ID string }
	if json.Unmarshal([]byte(l.call(c, name, args)), &created) == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.written = append(l.written, created.ID)
	}
	return created.ID
}

// requireEveryWrite compares what was acknowledged with the event log, the records and their mirror.
func (l *load) requireEveryWrite(c *gatetest.Client) {
	var feed struct {
		Events    []struct{ Type, Subject string }
		Cursor    int
		Truncated bool
	}
	var logged []string
	issues := 0
	for feed.Truncated = true; feed.Truncated; {
		if err := json.Unmarshal(c.Do("activity_feed", gatetest.Args{"cursor": feed.Cursor, "limit": 1000}), &feed); err != nil {
			l.TB.Fatal(err)
		}
		for _, event := range feed.Events {
			switch event.Type {
			case "issue.created":
				issues++
				fallthrough
			case "planning.proposed":
				logged = append(logged, event.Subject)
			}
		}
	}
	closed := gatetest.Call[struct{ Total int }](c, "issue_list", gatetest.Args{"status": "closed"}).Total
	mirror, _ := os.ReadFile(filepath.Join(l.Repo, ".gate", "issues.json")) // if it is missing, the count says so
	mirrored := strings.Count(string(mirror), `"closed"`)
	slices.Sort(logged)
	slices.Sort(l.written)
	if !slices.Equal(logged, l.written) || closed != issues || mirrored != issues {
		l.TB.Errorf("%d records were acknowledged and %d logged; of %d issues, %d are closed, and %d in the mirror", len(l.written), len(logged), issues, closed, mirrored)
	}
}

func (l *load) peak(unit string, bytes, boundMB float64) {
	l.peaks[unit] = max(l.peaks[unit], bytes/1e6)
	if bytes/1e6 > boundMB {
		l.TB.Errorf("%s is %.0f, and may be %.0f", unit, bytes/1e6, boundMB)
	}
}

func (l *load) sampleLogs() {
	for unit, pattern := range map[string]string{"state-wal-MB": "*-wal", "index-wal-MB": "index/*/*-wal"} {
		logs, _ := fs.Glob(os.DirFS(l.Data), pattern) // the pattern is well formed
		for _, log := range logs {
			if info, err := os.Stat(filepath.Join(l.Data, log)); err == nil {
				l.peak(unit, float64(info.Size()), maxLogMB)
			}
		}
	}
}

func (l *load) sampleMemory(unit string, servers ...*exec.Cmd) {
	for _, server := range servers {
		memory, err := (&process.Process{Pid: int32(server.Process.Pid)}).MemoryInfo()
		if err != nil {
			l.TB.Fatal(err)
		}
		l.peak(unit, float64(memory.RSS), maxProcessMB)
	}
}

func (l *load) report(b *testing.B) {
	var all []float64
	for name, times := range l.times {
		all = append(all, times...)
		b.Logf("%s: median %.0f ms, slowest %.0f ms", name, median(times), slices.Max(times))
	}
	for unit, peak := range l.peaks {
		b.ReportMetric(peak, unit)
	}
	b.ReportMetric(float64(len(all)), "calls")
	b.ReportMetric(float64(len(l.written)), "records")
	b.ReportMetric(float64(l.commits.Load()), "commits")
	b.ReportMetric(median(all), "median-ms")
	b.ReportMetric(slices.Max(all), "slowest-ms")
}
