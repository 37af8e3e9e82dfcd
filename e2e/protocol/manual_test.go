package protocol

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gate/domain/schema"
	"gate/domain/timeline"
	"gate/server"
	"gate/tools/tool"
)

const manualHead = `# Tools

<!-- Generated from the table of tools by: go test ./e2e/protocol -run Current -update -->

Each tool can be called over MCP, over [HTTP](http.md), or with 'gate call TOOL JSON'.
'gate mcp --toolsets memory,board' offers some of the toolsets below, and '--read-only' only the tools that read.
'--toolsets core' offers [the whole loop in a few tools](#core).
An agent that Gate itself runs is offered ['step'](#step), and may call only the tools that read, 'gate_submit_evidence'
and 'gate_ask', which no other agent is offered.

## What all tools share

- **'project'** is optional everywhere: an id, or a path in a connected repository or one of its worktrees.
  The default is the repository that the server was started in.
- **'idempotencyKey'** is required by tools that change records. The same key returns the first result and changes
  nothing; with other arguments it is 'IDEMPOTENCY_CONFLICT'. Keys belong to a project. 'waitSeconds' may differ in a
  retry, and a call that was refused uses no key up.
- **'waitSeconds'** is how long a slow tool waits before it returns the state as it is. Meanwhile it sends progress.
- **Results** come as structured content, and as the same JSON in text. Lists are never null and say when they are cut.
  'next' says what is left to do.
- **Errors** start with a stable 'CODE:' and say what to do. Every faulty argument is named at once.
- **Sloppy arguments** are taken where their meaning is certain: a number, boolean, list or object inside a string, null
  or a blank string for an absent argument, another letter case in a choice, and the 'wait_for_previous' that Gemini adds.
- **Limits:** a message has up to %d MiB, a call's arguments %d MiB, and a string %d characters unless stated below.

## Prompts, resources and review links

| Kind | Name | Gives |
|---|---|---|
| prompt | 'plan' ('goal') | the steps from a goal to a proposal |
| prompt | 'inbox' | a walk through what waits for a decision |
| resource | 'gate://timeline' | the result of 'timeline_get' |
| resource | 'gate://capsules/{id}' | the text of a stored capsule |

A client that supports URL elicitation is offered the review link of a new proposal. Its answer decides nothing.
`

func TestManualIsCurrent(t *testing.T) {
	t.Parallel()
	var manual strings.Builder
	fmt.Fprintf(&manual, strings.ReplaceAll(manualHead, "'", "`"), server.MaxMessageBytes>>20, tool.MaxArgumentBytes>>20, schema.MaxTextLength)
	for _, name := range []string{"core", server.StepToolset} {
		tools, err := server.Select(server.Selection{Toolsets: []string{name}, InRun: name == server.StepToolset})
		check(t, err)
		fmt.Fprintf(&manual, "\n## %s\n\nA choice from the toolsets below: `%s`.\n", name, strings.Join(tools.Names(), "`, `"))
	}
	for _, set := range server.Toolsets {
		fmt.Fprintf(&manual, "\n## %s\n", set.Name)
		for _, tool := range set.Tools {
			manual.WriteString(section(tool))
		}
	}
	fmt.Fprintf(&manual, "\n## The plan argument\n\n%s", schema.Prose(schema.Abridged(schema.For[timeline.Submission]())))
	requireCurrent(t, "../../docs/tools.md", manual.String())
}

func section(t tool.Tool) string {
	var table string
	for name, s := range t.Input().Properties.FromOldest() {
		if name == "project" || name == tool.KeyArgument {
			continue
		}
		required := when(slices.Contains(t.Input().Required, name), " (required)")
		table += fmt.Sprintf("| `%s`%s | %s | %s |\n", name, required, shape(s), s.Description+when(name == "plan", "See [below](#the-plan-argument)."))
	}
	var results []string
	for name := range t.Output().Properties.FromOldest() {
		results = append(results, "`"+name+"`")
	}
	effects := when(t.ReadOnly, "Reads only.") + when(!t.ReadOnly, "Writes.") +
		when(slices.Contains(t.Input().Required, tool.KeyArgument), " Needs `idempotencyKey`.") +
		when(t.Destructive, " Ends or replaces something.") + when(t.RunsAgent, " May start an agent.")
	return fmt.Sprintf("\n### %s\n\n%s\n\n%s%s Returns %s.\n",
		t.Name, t.Description, when(table != "", "| Argument | Type | Note |\n|---|---|---|\n"+table+"\n"), effects, strings.Join(results, ", "))
}

func shape(s *schema.Schema) string {
	words := s.Type
	if s.Items != nil {
		words = "list of " + shape(s.Items)
	}
	if s.Enum != nil {
		words = "`" + strings.Join(strings.Fields(fmt.Sprintln(s.Enum...)), "`, `") + "`"
	}
	words += when(s.Minimum != "", " from "+s.Minimum.String()) + when(s.Maximum != "", " to "+s.Maximum.String())
	if s.MaxLength != nil {
		words += fmt.Sprintf(", up to %d characters", *s.MaxLength)
	}
	if s.MaxItems != nil {
		words += fmt.Sprintf(", up to %d items", *s.MaxItems)
	}
	return words + when(s.Default != nil, fmt.Sprintf("; default %v", s.Default))
}

func when(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}
