package stream

import (
	"cmp"

	"gate/domain/agent"
)

// Copilot reads `copilot --output-format json`, and after it the content of its
// --usage-output-file, which alone has the tokens.
func Copilot(t *Turn, line []byte) {
	r, ok := decode[struct {
		Type, SessionID string
		ExitCode        int
		Data            struct {
			Content, ToolName, Message string
			Arguments                  value
			Success                    bool
			Result                     struct{ Content value }
			Error                      struct{ Message value }
		}
		ModelMetrics map[string]struct{ Usage camelTokens }
	}](line)
	if !ok {
		return
	}
	switch data := r.Data; r.Type {
	case "assistant.message":
		t.Failure = "" // it has recovered
		t.tell(data.Content)
	case "tool.execution_start":
		t.call(data.ToolName, data.Arguments)
	case "tool.execution_complete":
		t.result(cmp.Or(data.Error.Message, data.Result.Content), !data.Success)
	case "session.error":
		t.fail(data.Message)
	case "result":
		t.start(r.SessionID)
		t.Done = true
		if r.ExitCode != 0 {
			t.fail()
		}
	case "":
		var total agent.Usage
		for _, model := range r.ModelMetrics {
			total = total.Plus(model.Usage.gross())
		}
		t.Reach(total)
	}
}
