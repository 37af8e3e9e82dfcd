package gatetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Args are a tool's arguments as they go over the wire, where tests must be
// free to send what no struct of the product allows.
type Args map[string]any

// A Client is a real MCP client.
type Client struct {
	*mcp.ClientSession
	TB    testing.TB
	Tools map[string]*mcp.Tool
}

// Connect starts `gate mcp` with the given flags.
func (u *User) Connect(flags ...string) *Client {
	u.TB.Helper()
	cmd := u.Command(append([]string{"mcp"}, flags...)...)
	cmd.Stderr = os.Stderr
	return Dial(u.TB, &mcp.CommandTransport{Command: cmd}, nil)
}

// Dial connects over any transport.
func Dial(tb testing.TB, transport mcp.Transport, options *mcp.ClientOptions) *Client {
	tb.Helper()
	return DialVersion(tb, transport, options, "")
}

// DialVersion is Dial for a client of one protocol version; "" is the latest.
func DialVersion(tb testing.TB, transport mcp.Transport, options *mcp.ClientOptions, version string) *Client {
	tb.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "gatetest", Version: "1"}, options)
	c := &Client{must(client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))(tb), tb, map[string]*mcp.Tool{}}
	tb.Cleanup(func() { _ = c.Close() })
	for _, tool := range must(c.ListTools(context.Background(), nil))(tb).Tools {
		c.Tools[tool.Name] = tool
	}
	return c
}

// Try calls a tool, with a new idempotency key where one is required and none is given.
func (c *Client) Try(name string, args Args) (json.RawMessage, error) {
	sent := Args{}
	if tool := c.Tools[name]; tool != nil && needsKey(tool) {
		sent["idempotencyKey"] = rand.Text()
	}
	maps.Copy(sent, args)
	result, err := c.CallTool(context.Background(), &mcp.CallToolParams{Name: name, Arguments: sent})
	if err != nil {
		return nil, err
	}
	if result.IsError {
		return nil, errors.New(result.Content[0].(*mcp.TextContent).Text)
	}
	return json.Marshal(result.StructuredContent)
}

func needsKey(tool *mcp.Tool) bool {
	schema, _ := tool.InputSchema.(map[string]any)
	return strings.Contains(fmt.Sprint(schema["required"]), "idempotencyKey")
}

// Do calls a tool and requires success.
func (c *Client) Do(name string, args Args) json.RawMessage {
	c.TB.Helper()
	result, err := c.Try(name, args)
	if err != nil {
		c.TB.Fatalf("%s: %v", name, err)
	}
	return result
}

// Call calls a tool, requires success and decodes its structured result.
func Call[Out any](c *Client, name string, args Args) (out Out) {
	c.TB.Helper()
	check(c.TB, json.Unmarshal(c.Do(name, args), &out))
	return out
}

// Refuses requires a call to fail with a code, and returns the error's text.
func (c *Client) Refuses(code, name string, args Args) string {
	c.TB.Helper()
	result, err := c.Try(name, args)
	if err == nil || !strings.HasPrefix(err.Error(), code+": ") {
		c.TB.Fatalf("%s: want %s, got %v %s", name, code, err, result)
	}
	return err.Error()
}

// Contains requires text to hold each of the parts.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Lacks requires text to hold none of the parts.
func Lacks(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tb.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
