package timeline

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/text"
)

// An Amendment is what an author submits to change a plan that was accepted.
type Amendment struct {
	Add  []Step   `json:"add,omitempty"`
	Edit []Edit   `json:"edit,omitempty"`
	Drop []string `json:"drop,omitempty" jsonschema_description:"Keys."`
}

// An Edit names a step, and has the fields to replace. An empty list is a value too.
type Edit struct {
	Key          string    `json:"key"`
	Title        string    `json:"title,omitempty"`
	Description  *string   `json:"description,omitempty"`
	Files        *[]string `json:"files,omitempty"`
	DependsOn    *[]string `json:"dependsOn,omitempty"`
	Gates        *[]Gate   `json:"gates,omitempty"`
	Expect       Expect    `json:"expect,omitempty" jsonschema:"enum=change,enum=same"`
	ChangesTests *[]string `json:"changesTests,omitempty"`

	Criteria *[]Criterion `json:"criteria,omitempty"`
	Choice
}

// A Change is what an amendment does to one node. An added one has no Before, and a dropped one no After.
type Change struct {
	Before *Node `json:"before,omitempty"` // as it was when the amendment was proposed
	After  *Node `json:"after,omitempty"`
}

// Node returns the node as the change leaves it or, if it drops it, as it was.
func (c Change) Node() *Node { return cmp.Or(c.After, c.Before) }

// NodesOf lists the nodes that the changes add or edit.
func NodesOf(changes []Change) (nodes []Node) {
	for _, c := range changes {
		if c.After != nil {
			nodes = append(nodes, *c.After)
		}
	}
	return nodes
}

// Amend turns an amendment into changes, or names every problem with it.
// Family lists the plans whose nodes it may touch; what it adds joins the target.
func (t *Timeline) Amend(a Amendment, target Target, family []string, newID func(kind string) string) ([]Change, error) {
	m := &amender{drafter: drafter{timeline: t, target: target, newID: newID, ids: map[string][]string{}}, own: map[string][]*Node{}}
	for i := range t.Nodes {
		if n := &t.Nodes[i]; slices.Contains(family, n.PlanID) && n.Withdrawn == "" {
			m.own[n.Key], m.own[n.ID] = append(m.own[n.Key], n), []*Node{n}
		}
	}
	for key, nodes := range m.own {
		if len(nodes) == 1 && (nodes[0].IsStep() || len(t.steps[nodes[0].ID]) > 0) {
			m.ids[key] = []string{nodes[0].ID}
		}
	}
	switch count := len(a.Add) + len(a.Edit) + len(a.Drop); {
	case count == 0:
		return nil, Invalid([]string{"the amendment changes nothing (give add, edit or drop)"})
	case count > MaxNodes:
		return nil, Invalid([]string{fmt.Sprintf("the amendment has %d changes, and may have %d", count, MaxNodes)})
	}
	m.drop(a.Drop)
	m.edit(a.Edit)
	m.add(a.Add)
	m.connect()
	for i := range m.nodes {
		change := Change{Before: t.byID[m.nodes[i].ID], After: &m.nodes[i]}
		if change.Before != nil && sameDefinition(change.Before, change.After) {
			m.fail("the edit of %s changes nothing", change.After.Key)
		}
		m.changes = append(m.changes, change)
	}
	if m.problems = append(m.problems, t.amended(m.changes).broken(m.changes)...); len(m.problems) > 0 {
		return nil, Invalid(m.problems)
	}
	return m.changes, nil
}

type amender struct {
	drafter
	own     map[string][]*Node // the plan's live nodes, by key and by id
	touched []string
	changes []Change
}

// find returns the node that may be changed, or nil.
func (m *amender) find(name string) *Node {
	name = strings.TrimSpace(name)
	nodes := m.own[name]
	if open := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return n.Status == Approved }); len(open) > 0 {
		nodes = open
	}
	switch {
	case len(nodes) == 0:
		m.fail("the plan has no step %q", text.Head(name, maxKeyLength))
	case len(nodes) > 1 && nodes[0].Status != Approved:
		m.fail("several steps have the key %q (use an id)", name)
	case slices.Contains(m.touched, nodes[0].ID):
		m.fail("%s is named twice", name)
	case m.timeline.fixed(nodes[0]) != "":
		m.fail("%s %s", name, m.timeline.fixed(nodes[0]))
	default:
		m.touched = append(m.touched, nodes[0].ID)
		return nodes[0]
	}
	return nil
}

// fixed says why no amendment may touch a node.
func (t *Timeline) fixed(n *Node) string {
	switch {
	case n.Status == Approved:
		return "is approved, and only a new step changes approved work"
	case n.Withdrawn != "":
		return "was withdrawn, because " + n.Withdrawn
	case t.IsLocked(n):
		return "is locked"
	case len(t.steps[n.ID]) > 0:
		return "is a milestone with steps (name those)"
	}
	return ""
}

func (m *amender) drop(names []string) {
	for _, name := range names {
		if n := m.find(name); n != nil {
			m.changes = append(m.changes, Change{Before: n})
		}
	}
}

func (m *amender) edit(edits []Edit) {
	for _, e := range edits {
		before := m.find(e.Key)
		if before == nil {
			continue
		} else if !before.IsStep() {
			m.fail("%s is a milestone (use milestone_expand)", before.Key)
			continue
		}
		n := *before
		n.Title, n.Expect = cmp.Or(e.Title, n.Title), cmp.Or(e.Expect, n.Expect)
		n.Description, n.DependsOn = *cmp.Or(e.Description, &n.Description), *cmp.Or(e.DependsOn, &n.DependsOn)
		m.limit(n.Key, "title", n.Title, maxTitleLength)
		m.limit(n.Key, "description", n.Description, maxDescriptionLength)
		if e.Files != nil {
			n.Files = m.scope(n.Key, *e.Files)
		}
		if e.ChangesTests != nil {
			n.ChangesTests = m.scope(n.Key, *e.ChangesTests)
		}
		if e.Criteria != nil {
			n.Criteria = m.criteria(n.Key, *e.Criteria)
		}
		n.Choice = m.choice(n.Key, e.Choice).Within(n.Choice)
		if e.Gates != nil {
			n.Gates = keepIDs(m.checks(n.Key, *e.Gates), before.Gates)
		}
		m.nodes = append(m.nodes, n)
	}
}

// keepIDs lets a gate that is as it was keep its evidence.
func keepIDs(gates, former []Check) []Check {
	former = slices.Clone(former)
	for i, gate := range gates {
		if j := slices.IndexFunc(former, func(old Check) bool {
			old.ID, old.Waived = gate.ID, ""
			return old == gate
		}); j >= 0 {
			gates[i] = former[j]
			former = slices.Delete(former, j, j+1)
		}
	}
	return gates
}

// add puts the steps in a milestone of their own, so that they wait for what they name and nothing else.
func (m *amender) add(steps []Step) {
	if len(steps) == 0 {
		return
	}
	for _, dropped := range m.changes { // an added step may take its key
		delete(m.own, dropped.Before.Key)
	}
	milestone := Milestone{Key: "added", Title: "Added later", Steps: steps}
	for i := 2; m.own[milestone.Key] != nil || slices.ContainsFunc(steps, func(s Step) bool { return s.Key == milestone.Key }); i++ {
		milestone.Key = fmt.Sprint("added-", i)
	}
	for _, s := range steps {
		if key := strings.TrimSpace(s.Key); m.own[key] == nil {
			delete(m.ids, key) // that of a step which is dropped
		}
	}
	if plan := (Plan{Milestones: []Milestone{milestone}}); m.measure(plan) {
		m.declare(plan)
	}
}

func sameDefinition(a, b *Node) bool {
	define := func(n Node) Node {
		n.Status, n.RunID, n.Failures, n.Commit, n.Locked, n.OnRequest = "", "", 0, "", false, false
		// A stored node has no empty lists.
		n.Files, n.ChangesTests, n.DependsOn, n.Gates = append(Scope(nil), n.Files...), append(Scope(nil), n.ChangesTests...),
			append([]string(nil), n.DependsOn...), append([]Check(nil), n.Gates...)
		n.Criteria, n.Agent = append([]Criterion(nil), n.Criteria...), agent.Profile{}
		return n
	}
	return reflect.DeepEqual(define(*a), define(*b))
}

// amended returns the timeline as the changes would leave it.
func (t *Timeline) amended(changes []Change) *Timeline {
	nodes := NodesOf(changes)
	for _, c := range changes {
		if c.After == nil {
			dropped := *c.Before
			dropped.Withdrawn, dropped.Dropped = "it is dropped", true
			nodes = append(nodes, dropped)
		}
	}
	return t.With(nodes)
}

// broken names what could never run in an amended timeline.
func (t *Timeline) broken(changes []Change) []string {
	problems := t.dangling(NodesOf(changes))
	for _, c := range changes {
		for i := range t.Nodes {
			n := &t.Nodes[i]
			changed := slices.ContainsFunc(changes, func(c Change) bool { return c.Node().ID == n.ID })
			if c.After == nil && n.Withdrawn == "" && slices.Contains(n.DependsOn, c.Before.ID) && !changed {
				problems = append(problems, fmt.Sprintf("%s depends on %s, so drop it too or edit its dependsOn", n.Key, c.Before.Key))
			}
		}
	}
	for _, cycle := range t.cycles() {
		problems = append(problems, "there is a cycle: "+cycle)
	}
	return problems
}

// Overtakes says why changes that were proposed earlier no longer apply to the timeline.
func (t *Timeline) Overtakes(changes []Change) error {
	var reasons []string
	for _, c := range changes {
		if c.Before == nil {
			continue
		}
		switch now := t.byID[c.Before.ID]; {
		case now == nil:
			reasons = append(reasons, c.Before.Key+" was replaced")
		case t.fixed(now) != "":
			reasons = append(reasons, now.Key+" "+t.fixed(now))
		case now.RunID != c.Before.RunID:
			reasons = append(reasons, now.Key+" has started another attempt")
		case !sameDefinition(now, c.Before):
			reasons = append(reasons, now.Key+" has been changed")
		}
	}
	for _, n := range NodesOf(changes) {
		for _, id := range n.DependsOn {
			if t.byID[id] == nil && !slices.ContainsFunc(changes, func(c Change) bool { return c.Node().ID == id }) {
				reasons = append(reasons, n.Key+" depends on a step that was replaced")
			}
		}
	}
	if len(reasons) == 0 {
		reasons = t.amended(changes).broken(changes)
	}
	if len(reasons) > 0 {
		return fault.New(fault.Conflict, "the plan has moved on since the amendment was proposed: %s; call plan_amend again", text.List(reasons, 10))
	}
	return nil
}

// Dependents lists the steps that can never start without a step, however indirectly they wait for it.
func (t *Timeline) Dependents(step *Node) (dependents []*Node) {
	for queue := []*Node{step}; len(queue) > 0; queue = queue[1:] {
		for n := range t.Steps() {
			waits := slices.Contains(n.DependsOn, queue[0].ID) || slices.Contains(t.byID[n.MilestoneID].DependsOn, queue[0].ID)
			if waits && n.Awaited() && !slices.Contains(dependents, n) {
				dependents, queue = append(dependents, n), append(queue, n)
			}
		}
	}
	return dependents
}

// Followers lists the other steps that wait for a milestone of one of these, and so would start without it if it were dropped.
func (t *Timeline) Followers(steps []*Node) (followers []*Node) {
	for n := range t.Steps() {
		awaited := slices.Concat(n.DependsOn, t.byID[n.MilestoneID].DependsOn)
		waits := slices.ContainsFunc(steps, func(step *Node) bool { return slices.Contains(awaited, step.MilestoneID) })
		if waits && n.Awaited() && !slices.Contains(steps, n) {
			followers = append(followers, n)
		}
	}
	return followers
}
