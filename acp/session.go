package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"gate/domain/agent"
)

// A Server is an MCP server, on standard input and output, that the agent may use.
type Server struct {
	Name    string
	Command []string
	Env     []string // NAME=value
}

// Initialize agrees on the protocol. The agent is offered neither files nor a
// terminal, so it does that work itself.
func (c *Client) Initialize(ctx context.Context) error {
	hello, err := ask[sdk.InitializeResponse](ctx, c, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: "gate", Version: "1"},
	})
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("initialize: the agent speaks version %d of the protocol, not %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	c.canLoad = hello.AgentCapabilities.LoadSession
	return err
}

// Start begins a new session in dir.
func (c *Client) Start(ctx context.Context, dir string, servers []Server) error {
	opened, err := ask[settings](ctx, c, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: describe(servers)})
	if err != nil {
		return err
	}
	if opened.SessionID == "" {
		return errors.New("session/new: the answer names no session")
	}
	c.adopt(opened)
	return nil
}

// Load continues an earlier session. The history that the agent replays yields no events.
func (c *Client) Load(ctx context.Context, id, dir string, servers []Server) error {
	if !c.canLoad {
		return &Refusal{Reason: "the agent cannot load a session"}
	}
	request := sdk.LoadSessionRequest{SessionId: sdk.SessionId(id), Cwd: dir, McpServers: describe(servers)}
	opened, err := ask[settings](ctx, c, sdk.AgentMethodSessionLoad, request)
	if err != nil {
		return err
	}
	opened.SessionID = request.SessionId
	c.adopt(opened)
	return nil
}

func (c *Client) adopt(opened settings) {
	c.settings = opened
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = opened.SessionID
	c.options.Observe(agent.Event{Kind: agent.Started, Text: string(c.session)})
}

func describe(servers []Server) []sdk.McpServer {
	described := []sdk.McpServer{}
	for _, server := range servers {
		stdio := sdk.McpServerStdio{Name: server.Name, Command: server.Command[0], Args: server.Command[1:]}
		for _, entry := range server.Env {
			name, value, _ := strings.Cut(entry, "=")
			stdio.Env = append(stdio.Env, sdk.EnvVariable{Name: name, Value: value})
		}
		described = append(described, sdk.McpServer{Stdio: &stdio})
	}
	return described
}
