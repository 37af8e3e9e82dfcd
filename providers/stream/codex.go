package stream

import (
	"cmp"

	"gate/domain/fault"
)

type codexItem struct {
	Type, Text, Status, Tool           string
	Command, Changes, Arguments, Query value
	Output                             value `json:"aggregated_output"`
	Result                             struct{ Content value }
	Error                              struct{ Message value }
}

// Codex reads `codex exec --json`. Its "error" records are retries, not failures.
func Codex(t *Turn, line []byte) {
	r, ok := decode[struct {
		Type   string
		Thread string `json:"thread_id"`
		Item   codexItem
		Usage  tokens
		Error  struct{ Message string }
	}](line)
	if !ok {
		return
	}
	input := cmp.Or(r.Item.Command, r.Item.Changes, r.Item.Arguments, r.Item.Query)
	switch {
	case r.Type == "thread.started":
		t.start(r.Thread)
	case r.Type == "item.started" && input != "":
		t.call(cmp.Or(r.Item.Tool, r.Item.Type), input)
	case r.Type == "item.completed" && input != "":
		t.result(cmp.Or(r.Item.Output, r.Item.Result.Content, r.Item.Error.Message), r.Item.Status == "failed" || r.Item.Status == "declined")
	case r.Type == "item.completed" && r.Item.Type == "agent_message":
		t.tell(r.Item.Text)
	case r.Type == "turn.completed":
		t.Reach(r.Usage.gross())
		t.Done = true
	case r.Type == "turn.failed":
		t.fail(messageOf(r.Error.Message))
		t.Done = true
	}
}

// CodexMeta reads the _meta of the Codex adapter's ACP updates. A failed turn
// ends there like any other, with the reason as its message.
func CodexMeta(t *Turn, meta []byte) {
	r, _ := decode[struct {
		Codex struct{ ThreadStatus struct{ Type string } }
	}](meta)
	if r.Codex.ThreadStatus.Type == "systemError" {
		t.Code = fault.ProviderFailed
	}
}
