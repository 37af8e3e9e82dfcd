package stream

import "strings"

// Cursor reads `cursor-agent --print --output-format stream-json`. It follows
// Claude's, except that a tool is the key of its call.
func Cursor(t *Turn, line []byte) {
	if r, ok := decode[claudeRecord](line); ok {
		r.read(t)
	}
	r, _ := decode[struct {
		Subtype string
		Usage   camelTokens
		Call    map[string]struct {
			Args   value
			Result struct{ Success value }
		} `json:"tool_call"`
	}](line)
	t.use(r.Usage.gross())
	for key, call := range r.Call {
		switch tool, ok := strings.CutSuffix(key, "ToolCall"); {
		case ok && r.Subtype == "started":
			t.call(tool, call.Args)
		case ok && r.Subtype == "completed":
			t.result(call.Result.Success, call.Result.Success == "")
		}
	}
}
