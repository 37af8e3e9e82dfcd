package stream

// Droid reads `droid exec -o stream-json`.
func Droid(t *Turn, line []byte) {
	r, ok := decode[struct {
		Type, Role, Text, ToolName, FinalText, Message string
		SessionID                                      string `json:"session_id"`
		Parameters, Value                              value
		IsError                                        bool
		Usage                                          tokens
	}](line)
	switch {
	case !ok:
	case r.Type == "system":
		t.start(r.SessionID)
	case r.Type == "message" && r.Role == "assistant":
		t.tell(r.Text)
	case r.Type == "tool_call":
		t.call(r.ToolName, r.Parameters)
	case r.Type == "tool_result":
		t.result(r.Value, r.IsError)
	case r.Type == "error":
		t.fail(r.Message)
	case r.Type == "completion":
		t.use(r.Usage.net())
		t.conclude(r.FinalText)
		t.Done, t.Failure = true, ""
	}
}
