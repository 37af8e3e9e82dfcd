package timeline

import (
	"math/big"
	"slices"
	"strings"
)

// A moment is the end of a node, or the start of a milestone. Giving a
// milestone both keeps the graph linear in the size of the timeline.
type moment struct {
	node  *Node
	start bool
}

// before lists the moments that must have passed by m.
func (t *Timeline) before(m moment) []moment {
	var earlier []moment
	if !m.node.IsStep() && !m.start {
		for _, step := range t.steps[m.node.ID] {
			earlier = append(earlier, moment{node: step})
		}
		return append(earlier, moment{m.node, true})
	}
	for _, id := range m.node.DependsOn {
		earlier = append(earlier, moment{node: t.byID[id]})
	}
	if m.node.IsStep() {
		earlier = append(earlier, moment{t.byID[m.node.MilestoneID], true})
	}
	return earlier
}

const maxCycles = 20

// cycles returns the paths of cycles, such as "A → B → A".
func (t *Timeline) cycles() []string {
	var (
		found []string
		path  []moment
		depth = map[moment]int{} // position on the path plus one; -1 once left
		visit func(moment)
	)
	visit = func(m moment) {
		if at := depth[m]; at > 0 && len(found) < maxCycles {
			found = append(found, describeCycle(path[at-1:]))
		}
		if depth[m] != 0 {
			return
		}
		path = append(path, m)
		depth[m] = len(path)
		for _, earlier := range t.before(m) {
			visit(earlier)
		}
		path, depth[m] = path[:len(path)-1], -1
	}
	for i := range t.Nodes {
		visit(moment{node: &t.Nodes[i]})
	}
	return found
}

func describeCycle(cycle []moment) string {
	var keys []string
	for _, m := range cycle {
		keys = append(keys, m.node.Key)
	}
	keys = slices.Compact(keys)
	if len(keys) > 40 {
		keys = slices.Concat(keys[:20], []string{"…"}, keys[len(keys)-20:])
	}
	return strings.Join(append(keys, keys[0]), " → ")
}

// An Order answers which steps come before which.
type Order struct {
	position map[*Node]int
	earlier  map[moment]*big.Int // a set of positions
	depth    map[moment]int
}

// Order works out the order of a timeline that has no cycle.
func (t *Timeline) Order() *Order {
	o := &Order{position: map[*Node]int{}, earlier: map[moment]*big.Int{}, depth: map[moment]int{}}
	for i := range t.Nodes {
		o.position[&t.Nodes[i]] = i
	}
	var visit func(moment)
	visit = func(m moment) {
		if o.earlier[m] != nil {
			return
		}
		set := new(big.Int)
		o.earlier[m] = set
		for _, e := range t.before(m) {
			visit(e)
			set.Or(set, o.earlier[e])
			depth := o.depth[e]
			if e.node.IsStep() {
				set.SetBit(set, o.position[e.node], 1)
				depth++
			}
			o.depth[m] = max(o.depth[m], depth)
		}
	}
	for step := range t.Steps() {
		visit(moment{node: step})
	}
	return o
}

// Precedes reports whether step a must be approved before step b starts.
func (o *Order) Precedes(a, b *Node) bool { return o.earlier[moment{node: b}].Bit(o.position[a]) == 1 }

// Depth returns the length of the longest chain of steps before a step.
func (o *Order) Depth(step *Node) int { return o.depth[moment{node: step}] }
