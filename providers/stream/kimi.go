package stream

// Kimi reads `kimi --output-format stream-json`, which prints chat messages and no usage.
func Kimi(t *Turn, line []byte) {
	r, ok := decode[struct {
		Role, Type string
		SessionID  string `json:"session_id"`
		Content    value
		Calls      []struct {
			Function struct {
				Name      string
				Arguments value
			}
		} `json:"tool_calls"`
	}](line)
	switch {
	case !ok:
	case r.Role == "assistant":
		t.tell(string(r.Content))
		for _, call := range r.Calls {
			t.call(call.Function.Name, call.Function.Arguments)
		}
	case r.Role == "tool":
		t.result(r.Content, false)
	case r.Type == "session.resume_hint":
		t.start(r.SessionID)
		t.Done = true
	}
}
