package protocol

import (
	"encoding/json"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gate/e2e/gatetest"
	"gate/server"
)

const conformance = "node_modules/@modelcontextprotocol/conformance/dist/index.js"

func needNode(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on the PATH")
	}
	if _, err := os.Stat(conformance); err != nil {
		t.Skip("the official clients are missing; run `npm install` in e2e/protocol")
	}
}

// node runs a script of this folder as the user.
func node(t *testing.T, u *gatetest.User, script string, args ...string) []byte {
	t.Helper()
	script, err := filepath.Abs(script)
	check(t, err)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "node", append([]string{script}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = u.Repo, u.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	return out
}

func TestTypeScriptClients(t *testing.T) {
	needNode(t)
	t.Parallel()
	tools, err := server.Select(server.Selection{})
	check(t, err)
	for _, name := range []string{"v1 stdio", "v1 http", "v2 stdio", "v2 http"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			sdk, transport, _ := strings.Cut(name, " ")
			args := []string{sdk, u.Exe}
			if transport == "http" {
				s := u.Serve(anyPort)
				args = []string{sdk, s.URL + "/mcp", s.Token}
			}
			seen := decode[map[string]json.RawMessage](t, node(t, u, "client.ts", args...))
			equal(t, "tools", decode[int](t, seen["tools"]), len(tools))
			gatetest.Contains(t, string(seen["search"]), `"id":"cart.py#total"`)
			gatetest.Contains(t, string(seen["draft"]), `"status":"proposed"`)
			gatetest.Contains(t, string(seen["fault"]), `"isError":true`, "query is required")
		})
	}
}

// The suite's other scenarios need fixtures of its own, or what Gate does not offer: completion, subscriptions and sessions.
func TestConformance(t *testing.T) {
	needNode(t)
	u := newUser(t)
	s := u.Serve(anyPort)
	target, err := url.Parse(s.URL)
	check(t, err)
	// The suite cannot send a token. This proxy adds it, and leaves Host and Origin as they are.
	withToken := httputil.NewSingleHostReverseProxy(target)
	withToken.Transport = s
	proxy := httptest.NewServer(withToken)
	defer proxy.Close()
	for _, scenario := range []string{
		"server-initialize", "ping", "logging-set-level", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection",
	} {
		report := node(t, u, conformance, "server", "--url", proxy.URL+"/mcp", "--scenario", scenario)
		gatetest.Contains(t, string(report), "SUCCESS", " 0 failed")
	}
}
