//go:build linux

package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

// BenchmarkReview times the first page of a review of 200 source files, each changed in up to three places.
// They are those of the repository that GATE_BENCH_REPO names, or else made up.
func BenchmarkReview(b *testing.B) {
	const files, laterLooks = 200, 9
	u := gatetest.NewUser(b, madeUpSources(files))
	if os.Getenv("GATE_BENCH_REPO") != "" {
		u = cloned(b)
	}
	u.UseScriptedAgent(`reviewer = "none"`)
	server := u.Serve("127.0.0.1:0")
	s := &gatetest.Scene{User: u, Client: u.Connect()}
	var first, later, cpu []float64
	var page string
	for round := 0; b.Loop(); round++ {
		key := fmt.Sprint("S", round)
		s.Script(script.Script{key: gatetest.Shell(fmt.Sprintf(
			`git grep -c '' -- '*.go' '*.py' '*.ts' '*.js' | awk -F: '$2 >= 40 {print $1}' | head -n %d |
			xargs sed -i '20s/$/ \/\/ %[2]s/; 38s/$/ \/\/ %[2]s/; 120s/$/ \/\/ %[2]s/'`, files, key))})
		s.Accept("Accept and run", gatetest.Step(key, "**", ""))
		link := s.Reach(key, timeline.Review).ReviewURL
		look := func() { page = s.Human().Read(link) }
		first = append(first, milliseconds(look))
		gatetest.Until(b, "the impact", func() bool { look(); return strings.Contains(page, `id="impact"`) })
		before := cpuMilliseconds(b, server.Process.Pid)
		for range laterLooks {
			later = append(later, milliseconds(look))
		}
		cpu = append(cpu, (cpuMilliseconds(b, server.Process.Pid)-before)/laterLooks)
		gatetest.Contains(b, page, fmt.Sprint(files, " files"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(first), "ms/first-look")
	b.ReportMetric(median(later), "ms/later-look")
	b.ReportMetric(median(cpu), "cpu-ms/later-look")
	b.ReportMetric(float64(len(page))/1000, "KB/page")
}

func madeUpSources(count int) gatetest.Files {
	files := gatetest.Files{}
	for i := range count {
		var source strings.Builder
		for j := range 50 {
			fmt.Fprintf(&source, "export function price%d_%d(cart, rate = 20) {\n"+
				"  const net = cart.items.reduce((sum, item) => sum + item.cents * item.count, 0);\n"+
				"  if (net < 0) throw new Error(\"a total is never negative\");\n"+
				"  return Math.round(net * (100 + rate) / 100);\n}\n\n", i, j)
		}
		files[fmt.Sprintf("src/prices%03d.js", i)] = source.String()
	}
	return files
}

// cpuMilliseconds returns the CPU time of a process, with that of the children that it has waited for.
func cpuMilliseconds(b *testing.B, pid int) (total float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Fatal(err)
	}
	const firstTime, millisecondsPerTick = 11, 10 // see proc_pid_stat(5)
	_, fields, _ := strings.Cut(string(stat), ") ")
	for _, field := range strings.Fields(fields)[firstTime : firstTime+4] {
		ticks, _ := strconv.ParseFloat(field, 64)
		total += ticks * millisecondsPerTick
	}
	return total
}
