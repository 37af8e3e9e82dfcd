package rank

import (
	"path"
	"slices"
	"strings"

	"gate/domain/graph"
)

// A role says what a file is for. Where two apply, the later one holds.
type role uint8

const (
	code role = iota
	data
	example
	prose
	test
	generated
	numRoles
)

var roleNames = [numRoles]string{"source", "settings or data", "example", "documentation", "test", "generated or vendored"}

// sideWeight scales the score of all but source files, which most goals are about.
const sideWeight = 0.4

// roleWeights gives more weight to the kinds of file that a query asks for.
func roleWeights(q *query) [numRoles]float64 {
	weights := [numRoles]float64{1, sideWeight, sideWeight, sideWeight, sideWeight, sideWeight}
	const asked = 0.6
	if q.asks("test", "spec") {
		weights[test] = asked
	}
	if q.asks("docs", "documentation", "readme", "changelog") {
		weights[prose] = asked
	}
	if q.asks("example", "benchmark") {
		weights[example] = asked
	}
	return weights
}

// A folder is what the files of one directory share.
type folder struct {
	path string
	role role
}

func newFolder(dir string) folder {
	f := folder{path: dir}
	for name := range strings.SplitSeq(strings.ToLower(dir), "/") {
		switch name {
		case "vendor", "node_modules", "third_party", "dist", "generated":
			f.role = generated
		case "doc", "docs":
			f.role = max(f.role, prose)
		case "example", "examples", "samples", "bench", "benches", "benchmark", "benchmarks":
			// In a Java package, "example" is the name of the company.
			if !strings.Contains(dir, "/com/example/") && !strings.Contains(dir, "/org/example/") {
				f.role = max(f.role, example)
			}
		}
	}
	return f
}

var generatedMarks = []string{".min.", ".pb.", "_pb2.", ".gen.", "_gen.", ".generated.", "_generated.", "-lock.", ".lock", ".snap"}

// IsGenerated reports whether a file's path says that a program wrote it, or that it is vendored.
func IsGenerated(file string) bool {
	dir, name := path.Split(file)
	return name == "go.sum" || newFolder(dir).roleOf(file) == generated
}

func (f folder) roleOf(file string) role {
	name := strings.ToLower(file[len(f.path):])
	if slices.ContainsFunc(generatedMarks, func(mark string) bool { return strings.Contains(name, mark) }) {
		return generated
	}
	if graph.IsTest(file) {
		return max(f.role, test)
	}
	return max(f.role, roleOfExtension(path.Ext(name)))
}

func roleOfExtension(extension string) role {
	switch extension {
	case ".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc":
		return prose
	case ".go", ".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".rs", ".java", ".kt",
		".cs", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".rb", ".php", ".swift", ".scala", ".dart", ".ex", ".erl", ".hs", ".ml",
		".clj", ".lua", ".zig", ".m", ".mm", ".pl", ".r", ".jl":
		return code
	}
	return data
}
