package page

import (
	"testing"

	"gate/domain/timeline"
)

func TestAnArrowPassesBesideTheBoxesOfAColumnThatItSkips(t *testing.T) {
	line := timeline.New([]timeline.Node{
		{ID: "M"},
		{ID: "A", MilestoneID: "M"},
		{ID: "B", MilestoneID: "M"},
		{ID: "C", MilestoneID: "M", DependsOn: []string{"B"}},
		{ID: "D", MilestoneID: "M", DependsOn: []string{"A", "B", "C"}},
	})
	var steps []nodeView
	for step := range line.Steps() {
		steps = append(steps, nodeView{Node: step})
	}
	p := draw(line, steps)
	if len(p.Boxes) != 4 || len(p.Arrows) != 3 || len(p.Lanes) != 1 {
		t.Fatalf("want B→C, C→D, and A→D through a lane; got %+v", p)
	}
	a, c := p.Boxes[0], p.Boxes[2]
	if a.lane.X != c.X || a.lane.Y >= c.Y {
		t.Errorf("A's lane is at %d,%d, and should pass above C at %d,%d", a.lane.X, a.lane.Y, c.X, c.Y)
	}
}

func TestAFinishingStepIsDrawnLast(t *testing.T) {
	line := timeline.New([]timeline.Node{
		{ID: "M"},
		{ID: "A", MilestoneID: "M", Status: timeline.Approved},
		{ID: "B", MilestoneID: "M", Status: timeline.Approved, DependsOn: []string{"A"}},
		{ID: "F"},
		{ID: "finish", MilestoneID: "F", Finishing: true},
	})
	var steps []nodeView
	for step := range line.Steps() {
		steps = append(steps, nodeView{Node: step})
	}
	if p := draw(line, steps); len(p.Arrows) != 2 || p.Boxes[2].ID != "finish" || p.Boxes[2].X <= p.Boxes[1].X {
		t.Errorf("want A→B→finish, got %+v", p)
	}
}
