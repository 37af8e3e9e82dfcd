package gatetest

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Server is a running `gate serve`.
type Server struct {
	*exec.Cmd
	URL      string
	Token    string
	Greeting string // what it printed until its memory was ready
}

// Serve starts `gate serve` at an address, and waits for its memory.
func (u *User) Serve(address string) *Server {
	u.TB.Helper()
	s := &Server{Cmd: u.Command("serve", "--addr", address), Token: strings.TrimSpace(u.Gate("token"))}
	s.Stderr = os.Stderr
	out := must(s.StdoutPipe())(u.TB)
	check(u.TB, s.Start())
	u.TB.Cleanup(func() {
		_ = s.Process.Kill() // the test may have ended it
		_ = s.Wait()
	})
	for lines := bufio.NewReader(out); !strings.Contains(s.Greeting, "Memory is ready"); {
		s.Greeting += must(lines.ReadString('\n'))(u.TB)
	}
	go func() { _, _ = io.Copy(io.Discard, out) }()
	s.URL = regexp.MustCompile(`http://\S+`).FindString(s.Greeting)
	return s
}

// RoundTrip sends a request with the bearer token.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+s.Token)
	return http.DefaultTransport.RoundTrip(request)
}

// Transport returns MCP over streamable HTTP.
func (s *Server) Transport() mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: s}}
}
