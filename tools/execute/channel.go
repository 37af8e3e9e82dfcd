package execute

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gate/domain/fault"
)

const (
	// maxSocketPath is what the shortest sun_path, that of macOS, has room for.
	maxSocketPath = 103
	maxCallBytes  = 8 << 20
)

// A channel takes the tool calls of a step's agent to the coordinator. It is a socket that
// lasts as long as the agent, so the agent's own `gate mcp` needs no access to Gate's data.
type channel struct {
	path   string
	server *http.Server
}

type toolCaller func(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error)

func openChannel(ctx context.Context, folder string, callTool toolCaller) (*channel, error) {
	err := os.MkdirAll(folder, 0o700)
	if len(filepath.Join(folder, "tools")) > maxSocketPath {
		folder, err = os.MkdirTemp("", "gate")
	}
	if err != nil {
		return nil, err
	}
	c := &channel{path: filepath.Join(folder, "tools")}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", c.path)
	if err != nil {
		return nil, err
	}
	call := func(w http.ResponseWriter, r *http.Request) {
		result, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxCallBytes))
		if err == nil {
			result, err = callTool(r.Context(), strings.TrimPrefix(r.URL.Path, "/"), result)
		}
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			result = []byte(fault.From(err).Error())
		}
		_, _ = w.Write(result) // a caller who has left needs no answer
	}
	c.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(call)}
	go func() { _ = c.server.Serve(listener) }() // it ends with close
	return c, nil
}

func (c *channel) close() {
	_ = c.server.Close()
	_ = os.Remove(filepath.Dir(c.path)) // unless it has something else of the job's
}

// CallThrough calls a tool through the channel at path.
func CallThrough(ctx context.Context, path, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dial}}
	address := "http://gate/" + url.PathEscape(tool)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(arguments))
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fault.New(fault.Conflict, "the run that this agent works for does not answer (%w), "+
			"so it has probably ended; go on without Gate's tools", err)
	}
	defer response.Body.Close()
	result, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return result, err
	}
	code, message, _ := strings.Cut(string(result), ": ")
	return nil, fault.New(fault.Code(code), "%s", message)
}
