package mcp

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gate/domain/fault"
	"gate/server"
)

const planPrompt = `Plan the goal below with Gate.

1. Call memory_context with the goal, kind "planning" and refresh true. Call memory_impact on what you mean to change.
2. Call timeline_draft with the goal and a plan of small steps. ` +
	`Give each the files that it changes, a command that fails until it is done, ` +
	`and criteria: one for each thing that the goal asks of it, with the test that shows it or the file that must change.
3. If lint shows a real problem, send a better plan with planning_reground, or else timeline_draft.
4. Give me the reviewUrl and stop. I accept or reject the plan there.

The goal: `

const inboxPrompt = `Call Gate's inbox_list, and go through the items with me. For each, make its Analyze call, ` +
	`tell me in a few lines what it is about and what you advise, and give me its reviewUrl. ` +
	`Re-ground, convert or dismiss an item only when I say so.`

// addPrompts adds the two things that people start by hand, where their tools are on offer.
func addPrompts(s *sdk.Server, tools server.Tools) {
	if slices.Contains(tools.Names(), "timeline_draft") {
		s.AddPrompt(&sdk.Prompt{
			Name: "plan", Title: "Plan a goal", Description: "Propose a plan for a goal, grounded in this repository.",
			Arguments: []*sdk.PromptArgument{{Name: "goal", Description: "What should be achieved.", Required: true}},
		}, func(_ context.Context, request *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			goal := strings.TrimSpace(request.Params.Arguments["goal"])
			if goal == "" {
				return nil, protocolError(fault.New(fault.InvalidArgument,
					"goal is required; say what should be achieved"))
			}
			return userSays(planPrompt + goal), nil
		})
	}
	if slices.Contains(tools.Names(), "inbox_list") {
		s.AddPrompt(&sdk.Prompt{
			Name: "inbox", Title: "Review the inbox", Description: "Go through what waits for a decision.",
		},
			func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
				return userSays(inboxPrompt), nil
			})
	}
}

func userSays(words string) *sdk.GetPromptResult {
	return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: words}}}}
}

// protocolError carries a fault out of a method that has no tool errors.
func protocolError(err error) error {
	known, code := fault.From(err), int64(jsonrpc.CodeInvalidParams)
	if known.Code == fault.Internal {
		code = jsonrpc.CodeInternalError
	}
	return &jsonrpc.Error{Code: code, Message: known.Error()}
}
