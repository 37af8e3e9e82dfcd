package timeline_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gate/domain/fault"
	"gate/domain/timeline"
)

// A world is a timeline with proposals that wait, changed at random.
type world struct {
	*rand.Rand
	nodes     []timeline.Node
	proposals []proposal
	accepted  []timeline.Target
	serial    int
}

type proposal struct {
	nodes  []timeline.Node
	target timeline.Target
}

func (w *world) newID(kind string) string {
	w.serial++
	return fmt.Sprintf("%s_%d", kind, w.serial)
}

func (w *world) line() *timeline.Timeline { return timeline.New(slices.Clone(w.nodes)) }

// plan makes a small plan whose dependencies point anywhere, so many are invalid.
func (w *world) plan() (plan timeline.Plan) {
	var names []string
	for range 1 + w.IntN(3) {
		m := timeline.Milestone{Key: w.newID("M"), Steps: make([]timeline.Step, w.IntN(4))}
		for i := range m.Steps {
			m.Steps[i].Key = w.newID("S")
			names = append(names, m.Steps[i].Key)
		}
		plan.Milestones, names = append(plan.Milestones, m), append(names, m.Key)
	}
	for range min(3, len(w.nodes)) {
		names = append(names, w.nodes[w.IntN(len(w.nodes))].ID)
	}
	some := func(odds int) (picked []string) {
		for w.IntN(odds) == 0 {
			picked = append(picked, names[w.IntN(len(names))])
		}
		return picked
	}
	for i, m := range plan.Milestones {
		plan.Milestones[i].DependsOn = some(5)
		for j := range m.Steps {
			m.Steps[j].DependsOn = some(3)
		}
	}
	return plan
}

func (w *world) propose() error {
	target := timeline.Target{PlanID: w.newID("pln")}
	if len(w.accepted) > 0 {
		switch n, old := w.nodes[w.IntN(len(w.nodes))], w.accepted[w.IntN(len(w.accepted))]; w.IntN(3) {
		case 0:
			target.MilestoneID, target.Supersedes = old.MilestoneID, append(slices.Clone(old.Supersedes), old.PlanID)
		case 1:
			target.MilestoneID = n.MilestoneID
		}
	}
	nodes, err := w.line().Draft(w.plan(), target, w.newID)
	if err == nil {
		w.proposals = append(w.proposals, proposal{nodes, target})
	}
	return err
}

// accept takes any waiting proposal, however much has happened since it was made.
func (w *world) accept(t *testing.T) bool {
	i := w.IntN(len(w.proposals))
	p, before := w.proposals[i], w.line()
	w.proposals = slices.Delete(w.proposals, i, i+1)
	replaced, err := before.Replaced(p.nodes, p.target)
	if err != nil {
		return false
	}
	for _, n := range replaced {
		if !slices.Contains(p.target.Supersedes, n.PlanID) || n.RunID != "" || before.IsLocked(n) {
			t.Fatalf("a protected node, or one of another plan, gives way: %+v", n)
		}
	}
	if !reflect.DeepEqual(before.Nodes, w.line().Nodes) {
		t.Fatal("a node was changed in place")
	}
	for _, n := range before.Abandoned(p.nodes, p.target) {
		if !slices.Contains(p.target.Supersedes, n.PlanID) || n.Status != timeline.Failed || before.IsLocked(n) {
			t.Fatalf("a step that is still wanted is withdrawn: %+v", n)
		}
		timeline.New(w.nodes).Node(n.ID).Withdrawn = "replaced"
	}
	w.nodes = slices.DeleteFunc(w.nodes, func(n timeline.Node) bool {
		return slices.ContainsFunc(replaced, func(r *timeline.Node) bool { return r.ID == n.ID })
	})
	w.nodes, w.accepted = append(w.nodes, p.nodes...), append(w.accepted, p.target)
	return true
}

// advance gives a step that may start a status, and reports whether there was one.
func (w *world) advance(t *testing.T, status timeline.Status) bool {
	line := timeline.New(w.nodes)
	for step := range line.Steps() {
		if line.Blocker(step) != "" {
			continue
		}
		for _, before := range line.Prerequisites(step) {
			if before.Status != timeline.Approved || !line.Order().Precedes(before, step) {
				t.Fatalf("%s may start before %s", step.Key, before.Key)
			}
		}
		step.Status, step.RunID = status, "run"
		return true
	}
	return false
}

func TestWhateverIsAcceptedKeepsOthersWorkAndRunsToItsEnd(t *testing.T) {
	var accepted, refused int
	for seed := range uint64(300) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
		for range 40 {
			switch action := w.IntN(8); {
			case action < 4:
				if err := w.propose(); fault.Is(err, fault.Internal) {
					t.Fatal(err)
				} else if err != nil {
					refused++
				}
			case action < 6 && len(w.proposals) > 0 && w.accept(t):
				accepted++
			case action == 6 && len(w.nodes) > 0:
				w.nodes[w.IntN(len(w.nodes))].Locked = true
			case action == 7:
				w.advance(t, []timeline.Status{timeline.Approved, timeline.Failed}[w.IntN(2)])
			}
		}
		for more := true; more; {
			more = w.advance(t, timeline.Approved)
		}
		line := w.line()
		for step := range line.Steps() {
			if step.Status != timeline.Approved && step.Withdrawn == "" {
				t.Fatalf("seed %d: %s never starts: %s", seed, step.Key, line.Blocker(step))
			}
		}
	}
	if accepted < 1000 || refused < 1000 {
		t.Errorf("only %d plans were accepted and %d refused, which tests too little", accepted, refused)
	}
}
