// Package server holds the one table of tools. The ways into Gate, in the packages below it, are thin drivers of that.
package server

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/text"
	"gate/tools/board"
	"gate/tools/execute"
	"gate/tools/memory"
	"gate/tools/planning"
	"gate/tools/project"
	"gate/tools/runs"
	"gate/tools/tool"
)

// MaxMessageBytes bounds one message of a client, on any transport.
const MaxMessageBytes = 2 * tool.MaxArgumentBytes

// Toolsets is the table of every tool.
var Toolsets = []tool.Set{memory.Set, planning.Set, runs.Set, board.Set}

// A Selection narrows the table.
type Selection struct {
	Toolsets []string // none means all
	ReadOnly bool
	InRun    bool // the caller is an agent that Gate started
	// Channel is where such an agent's calls go, to be answered by its run.
	Channel string
}

// allowedInRun are the only changes that an agent may make while Gate runs it.
var allowedInRun = []string{"gate_submit_evidence", execute.AskTool}

// StepToolset is what an agent that Gate runs is offered, unless it asks for others.
const StepToolset = "step"

// shortLists are choices from the toolsets, since each tool on offer costs a model room and attention.
var shortLists = map[string][]string{
	"core": { // the whole loop
		"memory_search", "memory_read", "memory_references",
		"memory_history", "memory_impact", "memory_context", "note_create",
		"timeline_draft", "planning_get", "plan_amend", "plan_finish",
		"timeline_get", "step_start", "step_claim", "step_submit", "run_get",
	},
	StepToolset: append([]string{
		"memory_search", "memory_grep", "memory_read", "memory_references", "memory_history", "memory_impact",
	}, allowedInRun...),
}

// Tools is the part of the table that a caller may use.
type Tools []tool.Tool

// Select returns the tools of a selection.
func Select(s Selection) (Tools, error) {
	var known []string
	var tools Tools
	for _, set := range Toolsets {
		known = append(known, set.Name)
		for _, t := range set.Tools {
			if s.asksFor(set, t) && s.allows(t) {
				tools = append(tools, s.route(t))
			}
		}
	}
	known = append(known, slices.Sorted(maps.Keys(shortLists))...)
	for _, name := range s.Toolsets {
		if !slices.Contains(known, name) {
			return nil, fault.New(fault.InvalidArgument,
				"there is no toolset %q; choose among %s", name, strings.Join(known, ", "))
		}
	}
	return tools, nil
}

func (s Selection) asksFor(set tool.Set, t tool.Tool) bool {
	return len(s.Toolsets) == 0 || slices.ContainsFunc(s.Toolsets, func(name string) bool {
		return name == set.Name || slices.Contains(shortLists[name], t.Name)
	})
}

func (s Selection) allows(t tool.Tool) bool {
	if t.ReadOnly {
		return true
	}
	if s.InRun {
		return !s.ReadOnly && slices.Contains(allowedInRun, t.Name)
	}
	return !s.ReadOnly && t.Name != execute.AskTool // any other agent has its user at hand
}

// route sends a tool's calls to the channel, if there is one.
func (s Selection) route(t tool.Tool) tool.Tool {
	if s.Channel == "" {
		return t
	}
	return t.Forward(func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
		return execute.CallThrough(ctx, s.Channel, t.Name, arguments)
	})
}

// Names lists the tools' names.
func (tools Tools) Names() []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}

// Find returns the tool with a name.
func (tools Tools) Find(name string) (tool.Tool, error) {
	names := tools.Names()
	if i := slices.Index(names, name); i >= 0 {
		return tools[i], nil
	}
	if all, _ := Select(Selection{}); slices.Contains(all.Names(), name) {
		return tool.Tool{}, fault.New(fault.Forbidden, "%s is switched off here, by --toolsets or --read-only or "+
			"because Gate runs this agent; use one of %s", name, strings.Join(names, ", "))
	}
	return tool.Tool{}, fault.New(fault.NotFound, "there is no tool %q%s; use one of %s",
		text.Head(name, 80), text.Suggest(name, names), strings.Join(names, ", "))
}

// CallTool calls a tool by its name, among those that the host may use.
func CallTool(
	ctx context.Context, host *project.Host, name string, arguments json.RawMessage,
) (json.RawMessage, error) {
	tools, err := Select(Selection{InRun: host.InRun != ""})
	if err != nil {
		return nil, err
	}
	t, err := tools.Find(name)
	if err != nil {
		return nil, err
	}
	return t.Call(ctx, host, arguments)
}
