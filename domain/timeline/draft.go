package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"gate/domain/fault"
	"gate/domain/text"
)

// The limits of one plan.
const (
	MaxNodes = 2000
	MaxEdges = 5000

	maxKeyLength         = 64
	maxTitleLength       = 500
	maxDescriptionLength = 20_000
	maxCommandLength     = 10_000
	maxFilesPerStep      = 1000
	maxGatesPerStep      = 50
)

// A Target says where a plan's nodes go.
type Target struct {
	ProjectID   string
	PlanID      string
	MilestoneID string   // of an expansion: every step goes under it
	Supersedes  []string // the plans whose unstarted nodes give way
}

// Invalid returns the PLAN_INVALID fault that names each problem.
func Invalid(problems []string) error {
	const shown = 100
	if len(problems) > shown {
		problems = append(problems[:shown:shown], fmt.Sprintf("and %d more", len(problems)-shown))
	}
	return fault.New(fault.PlanInvalid, "%s; correct the plan and send it again", text.Visible(strings.Join(problems, "; ")))
}

// Draft turns a plan that fits its schema into nodes for this timeline, or
// names every problem with it, after any that are known already. NewID makes an
// id for the given kind of thing.
func (t *Timeline) Draft(plan Plan, target Target, newID func(kind string) string, known ...string) ([]Node, error) {
	d := &drafter{timeline: t, target: target, newID: newID, ids: map[string][]string{}, problems: known}
	if err := d.draft(plan); err != nil {
		return nil, err
	}
	_, err := t.Replaced(d.nodes, target)
	return d.nodes, err
}

// Vet names what else is wrong with a plan that has problems already, as far as
// that can be told without the timeline.
func Vet(plan Plan, known []string) error {
	serial := 0
	d := &drafter{timeline: New(nil), alone: true, ids: map[string][]string{}, problems: known, newID: func(string) string {
		serial++
		return strconv.Itoa(serial)
	}}
	return d.draft(plan)
}

func (d *drafter) draft(plan Plan) error {
	if d.measure(plan) {
		d.declare(plan)
		d.connect()
		for _, cycle := range New(slices.Concat(d.timeline.Nodes, d.nodes)).cycles() {
			d.fail("there is a cycle: %s", cycle)
		}
	}
	if len(d.problems) > 0 {
		return Invalid(d.problems)
	}
	return nil
}

// The kinds of id that a plan's nodes get.
const (
	milestoneKind = "mst"
	stepKind      = "stp"
)

type drafter struct {
	timeline *Timeline
	alone    bool // the timeline is not known
	target   Target
	newID    func(string) string
	nodes    []Node              // their DependsOn holds keys until connect
	ids      map[string][]string // what depending on a key means
	problems []string
}

func (d *drafter) fail(format string, args ...any) {
	d.problems = append(d.problems, fmt.Sprintf(format, args...))
}

func (d *drafter) measure(plan Plan) bool {
	var steps, edges int
	for _, m := range plan.Milestones {
		steps, edges = steps+len(m.Steps), edges+len(m.DependsOn)
		for _, s := range m.Steps {
			edges += len(s.DependsOn)
		}
	}
	nodes := steps + len(plan.Milestones)
	if steps == 0 {
		d.fail("the plan has no step")
	}
	if nodes > MaxNodes {
		d.fail("the plan has %d milestones and steps, and may have %d", nodes, MaxNodes)
	}
	if edges > MaxEdges {
		d.fail("the plan has %d dependencies, and may have %d", edges, MaxEdges)
	}
	return nodes <= MaxNodes && edges <= MaxEdges
}

func (d *drafter) declare(plan Plan) {
	for _, m := range plan.Milestones {
		milestone := d.node(milestoneKind, m.Key, m.Title, m.Description, m.DependsOn)
		means, inherited := []string{milestone.ID}, []string(nil)
		if d.target.MilestoneID == "" {
			d.nodes = append(d.nodes, milestone)
		} else {
			// An expansion's own milestones dissolve, and leave their order to their steps.
			milestone.ID, means, inherited = d.target.MilestoneID, nil, m.DependsOn
		}
		for _, s := range m.Steps {
			step := d.node(stepKind, s.Key, s.Title, s.Description, slices.Concat(s.DependsOn, inherited))
			step.MilestoneID, step.Files, step.Gates = milestone.ID, d.scope(step.Key, s.Files), d.checks(step.Key, s.Gates)
			step.Expect, step.ChangesTests = s.Expect, d.scope(step.Key, s.ChangesTests)
			step.Criteria, step.Choice = d.criteria(step.Key, s.Criteria), d.choice(step.Key, s.Choice)
			d.nodes = append(d.nodes, step)
			d.name(step.Key, []string{step.ID})
			if d.target.MilestoneID != "" {
				means = append(means, step.ID)
			}
		}
		if len(m.Steps) == 0 {
			means = nil
		}
		d.name(milestone.Key, means)
	}
}

func (d *drafter) name(key string, ids []string) {
	if _, taken := d.ids[key]; taken && key != "" {
		d.fail("the key %q is repeated", key)
		return
	}
	d.ids[key] = ids
}

func (d *drafter) node(kind, key, title, description string, dependsOn []string) Node {
	key = strings.TrimSpace(key)
	d.limit(key, "key", key, maxKeyLength)
	d.limit(key, "title", title, maxTitleLength)
	d.limit(key, "description", description, maxDescriptionLength)
	if text.Line(key) != key {
		d.fail("the key %q must be one plain line", key)
	}
	return Node{
		ID: d.newID(kind), ProjectID: d.target.ProjectID, PlanID: d.target.PlanID, Status: Planned,
		Key: key, Title: title, Description: description, DependsOn: dependsOn,
	}
}

func (d *drafter) limit(key, field, value string, most int) {
	if length := utf8.RuneCountInString(value); length > most {
		d.fail("the %s of %s has %d characters, and may have %d", field, text.Head(key, maxKeyLength), length, most)
	}
}

func (d *drafter) scope(key string, files []string) Scope {
	if len(files) > maxFilesPerStep {
		d.fail("%s names %d files, and may name %d (use globs)", key, len(files), maxFilesPerStep)
		return nil
	}
	var scope Scope
	for _, file := range files {
		clean, inside := CleanPath(file)
		switch {
		case !inside:
			d.fail("%s names %q, which is outside the repository", key, text.Head(file, 200))
		case len(clean) > 1000 || strings.Count(clean, "{") > 4 || !doublestar.ValidatePattern(clean):
			d.fail("%s names %q, which is neither a path nor a glob", key, text.Head(file, 200))
		case !slices.Contains(scope, clean):
			scope = append(scope, clean)
		}
	}
	return scope
}

func (d *drafter) checks(key string, gates []Gate) []Check {
	if len(gates) > maxGatesPerStep {
		d.fail("%s has %d gates, and may have %d", key, len(gates), maxGatesPerStep)
		return nil
	}
	var checks []Check
	for _, g := range gates {
		d.limit(key, "gate title", g.Title, maxTitleLength)
		d.limit(key, "command", g.Command, maxCommandLength)
		checks = append(checks, Check{
			ID: d.newID("gat"), Type: g.Type, Title: cmp.Or(g.Title, g.Type),
			Command: strings.TrimSpace(strings.ReplaceAll(g.Command, "\r\n", "\n")), Blocking: g.Blocking == nil || *g.Blocking,
		})
	}
	return checks
}

// connect replaces keys by ids. A name that the plan lacks may be the id of a
// node on the timeline, or its key if only one has it.
func (d *drafter) connect() {
	existing := map[string][]*Node{}
	for i := range d.timeline.Nodes {
		n := &d.timeline.Nodes[i]
		existing[n.ID], existing[n.Key] = []*Node{n}, append(existing[n.Key], n)
	}
	for i := range d.nodes {
		n := &d.nodes[i]
		names := n.DependsOn
		n.DependsOn = nil
		for _, name := range names {
			name = strings.TrimSpace(name)
			ids, own := d.ids[name]
			switch others := existing[name]; {
			case !own && d.alone && (strings.HasPrefix(name, stepKind+"_") || strings.HasPrefix(name, milestoneKind+"_")):
			case !own && len(others) == 0:
				d.fail("%s depends on the unknown key %q", n.Key, text.Head(name, maxKeyLength))
			case !own && len(others) > 1:
				d.fail("%s depends on %q, which several accepted plans have (use its id)", n.Key, name)
			case !own && (others[0].IsStep() || len(d.timeline.steps[others[0].ID]) > 0):
				n.DependsOn = append(n.DependsOn, others[0].ID)
			case len(ids) == 0:
				d.fail("%s depends on the milestone %s, which has no step and so never ends", n.Key, name)
			default:
				n.DependsOn = append(n.DependsOn, ids...)
			}
		}
		slices.Sort(n.DependsOn)
		n.DependsOn = slices.Compact(n.DependsOn)
	}
}
