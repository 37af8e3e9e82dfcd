package graph

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/simple"
)

// Communities are the groups of files that imports and references hold together.
type Communities struct {
	Communities []Community `json:"communities"` // largest first
	Total       int         `json:"total"`
	Truncated   bool        `json:"truncated"`
	// Components counts the connected components before any was divided.
	Components int `json:"components"`
	// Isolated counts the files that have no edge to or from another.
	Isolated int `json:"isolated"`
}

// A Community is a group of files.
type Community struct {
	Name string `json:"name"`
	// Method is "component" for a whole connected component, and "modularity" for a part of one.
	Method string   `json:"method"`
	Size   int      `json:"size"`
	Files  []string `json:"files"` // those with the most edges within it
}

const (
	// A component is divided when it has this many files, and most of those with any edge.
	dividedFiles = 12
	// gonum's Louvain takes time quadratic in the size of a community, so
	// beyond this many files it moves whole directories.
	movedFiles = 1500
	shownFiles = 8
)

// Communities returns the limit largest communities.
func (g *Graph) Communities(limit int) Communities {
	links := g.fileLinks()
	var result Communities
	var components [][]int32
	for _, files := range connected(links) {
		if len(files) == 1 {
			result.Isolated++
		} else {
			components = append(components, files)
		}
	}
	for _, files := range components {
		groups, method := [][]int32{files}, "component"
		if len(files) >= dividedFiles && 2*len(files) > len(g.files)-result.Isolated {
			groups, method = g.divide(files, links), "modularity"
		}
		for _, group := range groups {
			result.Communities = append(result.Communities, g.community(group, method, links))
		}
	}
	slices.SortFunc(result.Communities, func(a, b Community) int { return cmp.Or(b.Size-a.Size, cmp.Compare(a.Files[0], b.Files[0])) })
	result.Components, result.Total = len(components), len(result.Communities)
	if result.Truncated = result.Total > limit; result.Truncated {
		result.Communities = result.Communities[:limit]
	}
	return result
}

// fileLinks lists each file's neighbours, once for each direction in which they
// are joined. The import of a directory joins a file to the directory's first,
// unless its references already say which files it means.
func (g *Graph) fileLinks() [][]int32 {
	links := make([][]int32, len(g.files))
	for i, file := range g.files {
		for _, target := range file.Targets {
			other, ok := g.position[target]
			if !ok && !slices.ContainsFunc(file.Targets, func(t string) bool { return t != target && parentDir(t) == target }) {
				other, ok = g.firstParsed(target)
			}
			if ok && int(other) != i {
				links[i], links[other] = append(links[i], other), append(links[other], int32(i))
			}
		}
	}
	return links
}

func (g *Graph) firstParsed(dir string) (int32, bool) {
	if n, ok := g.Node(dir); ok && n.isDir() {
		for _, entry := range g.entries(n) {
			if entry.isFile() && g.files[entry.file].Parsed && !IsTest(g.Path(entry)) {
				return entry.file, true
			}
		}
	}
	return 0, false
}

// connected returns the connected components.
func connected(links [][]int32) (components [][]int32) {
	seen := make([]bool, len(links))
	for start := range links {
		if seen[start] {
			continue
		}
		seen[start] = true
		files := []int32{int32(start)}
		for i := 0; i < len(files); i++ {
			for _, other := range links[files[i]] {
				if !seen[other] {
					seen[other], files = true, append(files, other)
				}
			}
		}
		components = append(components, files)
	}
	return components
}

// divide splits a component by modularity, the same way every time.
func (g *Graph) divide(files []int32, links [][]int32) (groups [][]int32) {
	units := g.units(files)
	unitOf := make([]int64, len(links))
	for unit, members := range units {
		for _, file := range members {
			unitOf[file] = int64(unit)
		}
	}
	weights := map[[2]int64]float64{}
	for _, file := range files {
		for _, other := range links[file] {
			if unitOf[file] < unitOf[other] {
				weights[[2]int64{unitOf[file], unitOf[other]}]++
			}
		}
	}
	if len(weights) == 0 {
		return units
	}
	joined := simple.NewWeightedUndirectedGraph(0, 0)
	for ends, weight := range weights {
		joined.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(ends[0]), T: simple.Node(ends[1]), W: weight})
	}
	for _, nodes := range community.Modularize(joined, 1, rand.NewPCG(1, 1)).Communities() {
		var group []int32
		for _, n := range nodes {
			group = append(group, units[n.ID()]...)
		}
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// units groups files by as much of their paths as leaves few enough groups.
func (g *Graph) units(files []int32) [][]int32 {
	for depth := 32; ; depth-- {
		byPrefix := map[string][]int32{}
		for _, file := range files {
			prefix := g.files[file].Path
			if len(files) > movedFiles {
				for prefix = parentDir(prefix); strings.Count(prefix, "/") > depth; {
					prefix = parentDir(prefix)
				}
			}
			byPrefix[prefix] = append(byPrefix[prefix], file)
		}
		if len(byPrefix) <= movedFiles || depth == 1 {
			var units [][]int32
			for _, prefix := range slices.Sorted(maps.Keys(byPrefix)) {
				units = append(units, byPrefix[prefix])
			}
			return units
		}
	}
}

func (g *Graph) community(files []int32, method string, links [][]int32) Community {
	degree := make(map[int32]int, len(files))
	for _, file := range files {
		degree[file] = 0
	}
	for _, file := range files {
		for _, other := range links[file] {
			if _, inside := degree[other]; inside && !IsTest(g.files[file].Path) {
				degree[file]++
			}
		}
	}
	slices.SortFunc(files, func(a, b int32) int { return cmp.Or(degree[b]-degree[a], cmp.Compare(a, b)) })
	c := Community{Method: method, Size: len(files)}
	for _, file := range files[:min(len(files), shownFiles)] {
		c.Files = append(c.Files, g.files[file].Path)
	}
	c.Name = g.home(files, degree) + " around " + c.Files[0]
	return c
}

// home names the one or two directories that hold most of a community's edges.
func (g *Graph) home(files []int32, degree map[int32]int) string {
	share, total := map[string]int{}, 0
	for _, file := range files {
		share[cmp.Or(parentDir(g.files[file].Path), rootID)] += degree[file] + 1
		total += degree[file] + 1
	}
	dirs := slices.SortedFunc(maps.Keys(share), func(a, b string) int { return cmp.Or(share[b]-share[a], cmp.Compare(a, b)) })
	if 2*share[dirs[0]] > total {
		return dirs[0]
	}
	return dirs[0] + " and " + dirs[1]
}
