package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"gate/acp/jsonl"
	"gate/domain/agent"
)

// maxCommand is the length from which a command is refused, since it may have been
// cut on its way here. One byte can take six in JSON.
const maxCommand = jsonl.MaxString / 6

// A toolCall gathers what an agent says about one call, which comes in pieces.
type toolCall struct {
	title     string
	kind      sdk.ToolKind
	input     json.RawMessage
	paths     []string
	output    string
	printed   []byte
	announced bool
}

// merge applies a change to its call, whether or not that was introduced before.
func (t *turn) merge(change sdk.ToolCallUpdate) *toolCall {
	call := t.calls[change.ToolCallId]
	if call == nil {
		call = new(toolCall)
		t.calls[change.ToolCallId] = call
	}
	call.title = cmp.Or(valueOf(change.Title), call.title)
	call.kind = cmp.Or(valueOf(change.Kind), call.kind)
	if input := valueOf(change.RawInput); textOf(input) != "" {
		call.input = input
	}
	for _, location := range valueOf(change.Locations) {
		call.touch(location.Path)
	}
	var output strings.Builder
	for _, content := range valueOf(change.Content) {
		switch {
		case content.Diff != nil:
			call.touch(content.Diff.Path)
		case content.Content != nil && content.Content.Content.Text != nil:
			output.WriteString(content.Content.Content.Text.Text)
		}
	}
	call.output = cmp.Or(output.String(), textOf(valueOf(change.RawOutput)), call.output)
	return call
}

func valueOf[T any](patch sdk.Patch[T]) T {
	value, _ := patch.Value()
	return value
}

func (call *toolCall) touch(path string) {
	if path != "" && !slices.Contains(call.paths, path) {
		call.paths = append(call.paths, path)
	}
}

// announce returns the call's event the first time, and a sign of life after that.
func (call *toolCall) announce() agent.Event {
	if call.announced {
		return agent.Event{Kind: agent.Alive}
	}
	call.announced = true
	input := cmp.Or(textOf(call.input), strings.Join(call.paths, " "))
	return agent.Event{Kind: agent.ToolCall, Text: strings.TrimSpace(call.title + " " + input)}
}

// advance applies a change and returns its events. A pending call is not yet
// announced, since its input may still be on the way.
func (t *turn) advance(change sdk.ToolCallUpdate, meta json.RawMessage) []agent.Event {
	call := t.merge(change)
	// By a convention beside the protocol, a command's output comes in pieces here.
	var terminal struct {
		Delta struct{ Data string } `json:"terminal_output_delta"`
	}
	if json.Unmarshal(meta, &terminal) == nil && len(call.printed) < jsonl.MaxString {
		call.printed = append(call.printed, terminal.Delta.Data...)
	}
	switch status := valueOf(change.Status); status {
	case sdk.ToolCallStatusInProgress:
		return []agent.Event{call.announce()}
	case sdk.ToolCallStatusCompleted, sdk.ToolCallStatusFailed:
		delete(t.calls, change.ToolCallId)
		return []agent.Event{call.announce(), {Kind: agent.ToolResult, Text: cmp.Or(string(call.printed), call.output), Failed: status == sdk.ToolCallStatusFailed}}
	}
	return []agent.Event{{Kind: agent.Alive}}
}

// answer serves the agent's requests, of which only one is offered.
func (c *Client) answer(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	// An "always" option is never allowed: the agent would stop asking.
	for _, kind := range c.decide(ctx, request.ToolCall) {
		for _, offered := range request.Options {
			if offered.Kind == kind {
				return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(offered.OptionId)}, nil
			}
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

// decide returns the kinds of option that may be chosen, or none if the turn is over.
func (c *Client) decide(ctx context.Context, change sdk.ToolCallUpdate) []sdk.PermissionOptionKind {
	c.mu.Lock()
	t := c.turn
	if t == nil {
		c.mu.Unlock()
		return nil
	}
	call := t.merge(change)
	permission := call.permission()
	c.options.Observe(call.announce())
	c.mu.Unlock()

	held, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	allowed := len(permission.Command) < maxCommand && c.options.Permit(held, permission)
	switch {
	case held.Err() != nil:
		return nil
	case allowed:
		return []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t.denied = true
	return []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce}
}

func (call *toolCall) permission() agent.Permission {
	p := agent.Permission{Action: agent.Other, Title: call.title, Input: textOf(call.input), Paths: slices.Clone(call.paths)}
	switch call.kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink:
		p.Action = agent.Read
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		p.Action = agent.Edit
		var input struct{ Path string }
		if json.Unmarshal(call.input, &input) == nil && input.Path != "" && len(p.Paths) == 0 {
			p.Paths = []string{input.Path}
		}
	case sdk.ToolKindExecute:
		p.Action, p.Command = agent.Execute, cmp.Or(commandOf(call.input), call.title)
	}
	return p
}

// commandOf finds the command in a tool's input, whose shape the protocol leaves open.
func commandOf(raw json.RawMessage) string {
	var input struct {
		Command  json.RawMessage
		Commands []string
	}
	_ = json.Unmarshal(raw, &input) // a field of another shape stays empty
	var argv []string
	if json.Unmarshal(input.Command, &argv) != nil {
		return cmp.Or(textOf(input.Command), strings.Join(input.Commands, "\n"))
	}
	for i, word := range argv {
		if strings.ContainsAny(word, " \t\n'\"") {
			argv[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(argv, " ")
}
