// Package mcp offers the table of tools to MCP clients, over standard input and output or over HTTP.
package mcp

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gate/domain/fault"
	"gate/domain/schema"
	"gate/server"
	"gate/tools/project"
	"gate/tools/tool"
)

// guidance teaches the loop. Each line is given only where the tool that it needs is on offer.
var guidance = []struct{ needs, says string }{
	{"memory_references", "For who uses, calls or implements a symbol, choose memory_references over grep. " +
		"For one function or a file's outline, " +
		"choose memory_read over opening the file. Both see uncommitted edits."},
	{"memory_grep", "memory_grep lists every match of a pattern, with the symbol that holds it."},
	{
		"memory_search",
		`memory_search finds code by words, or by a "quoted" message. memory_history tells why it is so.`,
	},
	{
		"memory_impact",
		`After editing, memory_impact with since "HEAD" gives what you reached and a command for the nearest tests.`,
	},
	{"memory_context", "memory_context gathers what a goal needs."},
	{"note_create", "Keep what was hard to learn with note_create, tied to its nodes."},
	{
		"timeline_draft",
		"Propose with timeline_draft. Pass your own plan; give each step its files and a command that checks it.",
	},
	{
		"timeline_draft",
		"Show the human the reviewUrl. Only they can accept, in a browser paired by `gate open`; " +
			"planning_get waits for that.",
	},
	{
		"step_start",
		`After "Accept and run" the steps run by themselves. ` +
			`After "Accept", call step_start, or step_claim and step_submit to do one yourself.`,
	},
	{
		"step_start",
		"Follow with timeline_get and run_get. Gate runs the checks; " +
			"approved steps collect on the plan's branch, which the human merges.",
	},
	{
		"plan_amend",
		"plan_amend changes a running plan; plan_finish brings its branch up to date and says whether it is ready.",
	},
}

func instructions(tools server.Tools) string {
	lines := []string{"Gate is an exact memory of this repository, and runs plans that a human accepts."}
	for _, advice := range guidance {
		if slices.Contains(tools.Names(), advice.needs) {
			lines = append(lines, "- "+advice.says)
		}
	}
	lines = append(lines, `Errors start with a CODE and say what to do. Results say it in "next". `+
		`In another worktree or repository, pass its path or id as "project".`)
	return strings.Join(lines, "\n")
}

// NewServer returns an MCP server for the given tools.
func NewServer(host *project.Host, tools server.Tools) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "gate", Title: "Gate", Version: server.Version()}, &sdk.ServerOptions{
		Instructions: instructions(tools),
		// The lists never change, so no client should hold a stream open to hear of it.
		Capabilities: &sdk.ServerCapabilities{
			Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}, Resources: &sdk.ResourceCapabilities{},
		},
		// Resources hold the user's code, and even the lists depend on who asks.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	s.AddReceivingMiddleware(survivePanics, fromTable(tools))
	l := &locator{host: host}
	for _, t := range tools {
		s.AddTool(&sdk.Tool{Name: t.Name, InputSchema: json.RawMessage(`{"type":"object"}`)}, handler(l, t))
	}
	addPrompts(s, tools)
	addResources(s, l, tools)
	return s
}

// NewHandler serves the given tools over streamable HTTP.
// Without sessions one handler serves old and new protocol versions, and a restart loses no client.
func NewHandler(host *project.Host, tools server.Tools) http.Handler {
	s := NewServer(host, tools)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{
		Stateless: true, MaxRequestBodyBytes: server.MaxMessageBytes, PropagateRequestCancellation: true,
	})
}

// fromTable explains an unknown tool, and describes the tools when they are
// listed. Given their schemas up front, the SDK would copy each through JSON
// before it answers the handshake.
func fromTable(tools server.Tools) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if call, ok := request.(*sdk.CallToolRequest); ok {
				if _, err := tools.Find(call.Params.Name); err != nil {
					return nil, protocolError(err)
				}
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
				list.Tools = make([]*sdk.Tool, len(tools))
				for i, t := range tools {
					list.Tools[i] = describe(t)
				}
			}
			return result, err
		}
	}
}

func describe(t tool.Tool) *sdk.Tool {
	return &sdk.Tool{
		Name: t.Name, Description: t.Description,
		InputSchema: encoded(t.Listed()), OutputSchema: encoded(t.Output()),
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: t.ReadOnly, DestructiveHint: &t.Destructive, OpenWorldHint: &t.RunsAgent,
			IdempotentHint: true, // by key or by content
		},
	}
}

// encoded saves the SDK from encoding a schema again for each of its checks, which was a third of the time to start.
func encoded(s *schema.Schema) json.RawMessage {
	raw, _ := s.MarshalJSON() // it came from a Go type, and the SDK refuses an empty one
	return raw
}

func handler(l *locator, t tool.Tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var workspace string
		if params := request.Params; !namesProject(params.Arguments) {
			var requests sdk.InputRequestMap
			workspace, requests = l.workspace(ctx, roundOf(request, params.InputResponses, params.RequestState))
			if requests != nil {
				return &sdk.CallToolResult{InputRequests: requests}, nil
			}
		}
		ctx, stop := reportProgress(project.WithWorkspace(ctx, workspace), request)
		defer stop()
		result, err := t.Call(ctx, l.host, request.Params.Arguments)
		if err != nil {
			return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: err.Error()}}}, nil
		}
		if offer := offerReview(ctx, request, t, result); offer != nil {
			offer.RequestState = workspace
			return offer, nil
		}
		// Some clients show the model only the text, others only the structure.
		return &sdk.CallToolResult{
			Content: []sdk.Content{&sdk.TextContent{Text: string(result)}}, StructuredContent: result,
		}, nil
	}
}

// reportProgress forwards a call's updates, a few a second, until stop is called.
func reportProgress(ctx context.Context, request *sdk.CallToolRequest) (_ context.Context, stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx, func() {}
	}
	var (
		mu      sync.Mutex
		sent    float64 // the protocol wants a number that always grows, which a phase's count does not
		last    time.Time
		stopped bool
	)
	listen := func(update project.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if stopped || time.Since(last) < 250*time.Millisecond {
			return
		}
		sent, last = sent+1, time.Now()
		// A client that has gone misses nothing that matters.
		_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
			ProgressToken: token, Progress: sent, Message: update.String(),
		})
	}
	return project.WithProgress(ctx, listen), func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
}

func survivePanics(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("request panicked", "method", method, "cause", cause, "stack", string(debug.Stack()))
				message := fault.New(fault.Internal,
					"%s hit a bug in Gate (%v); please report it", method, cause).Error()
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: message}
			}
		}()
		return next(ctx, method, request)
	}
}
