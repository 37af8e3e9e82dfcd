package stream

import "cmp"

// Gemini reads `gemini -o stream-json`.
func Gemini(t *Turn, line []byte) {
	r, ok := decode[struct {
		Type, Role, Content, Status string
		SessionID                   string `json:"session_id"`
		Tool                        string `json:"tool_name"`
		Parameters, Output          value
		Error                       struct{ Message value }
		Stats                       tokens
	}](line)
	switch {
	case !ok:
	case r.Type == "init":
		t.start(r.SessionID)
	case r.Type == "message" && r.Role == "assistant":
		t.say(r.Content)
	case r.Type == "tool_use":
		t.call(r.Tool, r.Parameters)
	case r.Type == "tool_result":
		t.result(cmp.Or(r.Error.Message, r.Output), r.Status == "error")
	case r.Type == "result":
		t.use(r.Stats.gross())
		t.Done = true
		if r.Status == "error" {
			t.fail(string(r.Error.Message))
		}
	}
}
